"""Seeded damage to a sound file: to its bytes, or to the words and numbers of its text."""

import re
import struct

_COUNTS = [0, 1, 2, 127, 128, 255, 2**15, 2**16 - 1, 2**31 - 1, 2**31, 2**32 - 1, 2**63, 2**64 - 1]
_REALS = [float(each) for each in ("nan", "inf", "-inf", "0", "-1", "3e38", "-3e38", "1e-40")]
_NUMBERS = ["0", "-1", "1", "2", "0.5", "1e308", "-1e308", "1e-320", "1e999", "nan", "inf", "-inf"]
_NUMBERS += ["1000000000", "4294967296", "9" * 19, "9" * 400, "9" * 5000, "", "²", "٣", "1_0"]
_NUMBER, _WORD = re.compile(rb"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"), re.compile(rb"\w+|[^\w\s]+|\n")


def damaged_bytes(random, data):
    data = bytearray(data)
    for _ in range(random.choice([1, 1, 1, 2, 4, 16])):
        at, length = random.randrange(len(data) + 1), random.choice([1, 2, 4, 8, 64, 4096])
        source, order = random.randrange(len(data) + 1), random.choice(["little", "big"])
        count = random.choice(_COUNTS)
        match random.randrange(8):
            case 0:
                del data[at : at + length]
            case 1:
                data[at:at] = data[source : source + length] * random.choice([1, 1, 2000 // length])
            case 2:
                del data[max(at, source) :]
            case 3:
                kind = random.choice(["<f", ">f", "<d", ">d"])
                new = struct.pack(kind, random.choice(_REALS + [1e308, -1e308] * ("d" in kind)))
                data[at : at + len(new)] = new
            case 4 | 5:
                size = random.choice([each for each in (1, 2, 4, 8) if count < 256**each])
                data[at : at + size] = count.to_bytes(size, order)
            case 6:
                data[at : at + 1] = data[source : source + 1]
            case _:
                data[at : at + 1] = random.randbytes(1)
    return bytes(data)


def damaged_text(random, data, words=()):
    """`words` are further ones that the parser knows."""
    for _ in range(random.choice([1, 1, 2, 3, 8])):
        is_number = random.random() < 0.5
        found = [*(_NUMBER if is_number else _WORD).finditer(data)]
        if not found or random.random() < 0.1:
            data = damaged_bytes(random, data)
            continue
        # A file's start has its headings, so it gets more than its share.
        old = random.choice(found[: random.choice([30, len(found), len(found)])])
        new = random.choice(found)[0]
        if random.random() < 0.6:
            new = random.choice(_NUMBERS if is_number else [*words, ""]).encode()
        new = random.choice([new, new, new + old[0], old[0] + new])
        if random.random() < 0.1 and len(data) < 100_000:
            data = re.sub(
                rb"(?<![\w.])%s(?![\w.])" % re.escape(old[0]), new[:400].replace(b"\\", b""), data
            )
        else:
            data = data[: old.start()] + new * random.choice([1] * 19 + [200]) + data[old.end() :]
    return data
