kind: method
strategy: agree.py:agree
family: speculation
