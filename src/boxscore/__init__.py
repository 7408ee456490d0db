"""How good is your object detector, and what should you do about it?"""
