"""How strongly does x drive y, and which is the cause?"""
