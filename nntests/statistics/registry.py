"""The names of the built-in statistics. To register one, add its line here.

Classes are given by module and name, so that the command line's help can list them at once.
"""

NAMES = {
    "two-sample": {
        "auto": "multiscale.statistic:Multiscale",
        "kl": "kl:KL",
        "mmd": "mmd:MMD",
        "energy": "mmd:Energy",
    },
    "independence": {
        "auto": "multiscale.statistic:Multiscale",
        "mi": "mi:MI",
        "ksg": "mi:KSG",
        "hsic": "hsic:HSIC",
        "dcov": "hsic:DistanceCovariance",
        "umi": "strength:UniformMI",
        "uniform_mutual_information": "strength:UniformMI",
        "capacity": "strength:Capacity",
    },
}
