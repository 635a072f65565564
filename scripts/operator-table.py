"""Makes docs/operators.md: foveal inspect --operators | python3 scripts/operator-table.py"""

import sys

HEAD = """# Operators

These are the operators that foveal reads, as `foveal inspect --operators` lists them.
A form of one that foveal lacks is refused by name, as in `Scan (of opset 8)`.
[Networks](networks.md) says how each format is read, and how to make this page again.
"""


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|")


def main() -> None:
    formats: dict[str, list[str]] = {}
    for line in sys.stdin.read().splitlines():
        format_name, operator = line.split("\t")
        formats.setdefault(format_name, []).append(operator)
    print(HEAD)
    print_row("", *(f"{name} ({len(operators)})" for name, operators in formats.items()))
    print_row(*["---"] * (len(formats) + 1))
    for letter in sorted({name[0] for operators in formats.values() for name in operators}):
        cells = (", ".join(name for name in each if name[0] == letter) for each in formats.values())
        print_row(letter, *cells)


if __name__ == "__main__":
    main()
