"""The algorithms of other papers that HRBench compares. One that is only a prompt has no file here."""
