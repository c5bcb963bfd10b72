"""One module for each command: a dataclass whose fields are its options, and its `run`.

`--help` imports them all, so they load no numerical library until they run. They call the
package's public names, which load on first use, and import anything else where it is needed.
"""
