"""`python -m ncdcli` is the `ncd` command."""

from ncdcli.cli.main import run

if __name__ == "__main__":
    run()
