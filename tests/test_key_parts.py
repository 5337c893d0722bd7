"""No part of a private key shows, wherever a patch or a command's output begins."""

import base64
import difflib
import hashlib
import random
import textwrap

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from exf_weixin.base.masking import mask


def key_lines(label, width=64, form="{}\n"):
    body = base64.b64encode(random.Random(width).randbytes(1190)).decode()
    return [
        form.format(line)
        for line in (f"-----BEGIN {label}-----", *textwrap.wrap(body, width), f"-----END {label}-----")
    ]


def patch_of(old, new):
    return "".join(difflib.unified_diff(old, new, "a/file", "b/file"))


@pytest.mark.parametrize("width", [64, 70, 76])
@pytest.mark.parametrize("form", ["{}\n", "{}\r\n", "    {}\n", '  "{}\\n" +\n', "'{}',\n", '    + "{}\\n"\n'])
def test_an_edit_anywhere_in_a_key_shows_none_of_it(width, form):
    lines = key_lines("RSA PRIVATE KEY", width, form)
    body = [line.strip() for line in key_lines("RSA PRIVATE KEY", width)[1:-1]]
    for at in range(len(lines) + 1):
        for new in ([*lines[:at], "# a note\n", *lines[at:]], [*lines[:at], *lines[at + 1 :]]):
            shown = mask(patch_of(lines, new))
            assert not any(line in shown for line in body if len(line) >= 24), shown


@pytest.mark.parametrize("prefix", ["", "7-    ", "./app.yml:", "^1a2b3c4 (me 2027-01-04 10:00:00 +0800  7) "])
def test_a_commands_output_may_begin_and_end_anywhere(prefix):
    lines = key_lines("OPENSSH PRIVATE KEY", 70)
    for start in range(len(lines) - 1):
        for end in {*range(start + 4, len(lines)), len(lines)}:
            shown = mask("".join(prefix + line for line in lines[start:end]))
            assert not any(line[:24] in shown for line in lines[1:-1]), shown


@pytest.mark.parametrize("line_end", ["\n", "$\n", "^M$\n"])
@pytest.mark.parametrize(
    ("make", "form"),
    [
        (lambda seed: ec.derive_private_key(7**seed, ec.SECP256R1()), PrivateFormat.TraditionalOpenSSL),
        (lambda seed: ec.derive_private_key(7**seed, ec.SECP256R1()), PrivateFormat.PKCS8),
        (lambda seed: Ed25519PrivateKey.from_private_bytes(random.Random(seed).randbytes(32)), PrivateFormat.PKCS8),
    ],
)
def test_comparing_two_short_keys_shows_neither(make, form, line_end):
    pems = (make(seed).private_bytes(Encoding.PEM, form, NoEncryption()).decode() for seed in (89, 90))
    old, new = (pem.splitlines()[1:-1] for pem in pems)
    shown = mask(line_end.join(("2c2", *(f"< {line}" for line in old), "---", *(f"> {line}" for line in new), "")))
    assert not any(line in shown for line in (*old, *new))


def test_a_diff_by_words_shows_no_changed_line():
    lines = [line.strip() for line in key_lines("PRIVATE KEY")]
    changed = f"[-{lines[8]}-]{{+{lines[20]}+}}"
    shown = mask("\n".join(("@@ -6,7 +6,7 @@", *lines[5:8], changed, *lines[9:12])))
    assert not any(line[:24] in shown for line in lines)


def test_a_diff_by_words_may_have_marks_in_a_keys_first_line():
    old, new = (line.strip() for line in key_lines("PRIVATE KEY")[1:3])
    shown = mask(
        f"@@ -1,3 +1,3 @@\n-----BEGIN[-EC-] PRIVATE KEY-----\n[-{old}-]{{+{new}+}}\n-----END[-EC-] PRIVATE KEY-----"
    )
    assert old[:24] not in shown and new[:24] not in shown


def test_what_follows_a_key_that_is_cut_off_stays():
    begin, line, *rest = key_lines("RSA PRIVATE KEY")
    assert mask(f"a.yml:3:{begin}b.txt:1:{begin} M c.py\n") == "a.yml:3:***\nb.txt:1:***\n M c.py\n"
    other = "\n==> a.py <==\nimport os\n==> b <==\n"
    assert mask(begin + line + other + begin + line + "".join(rest)) == f"***{other}***\n"
    assert mask(f"1:{begin}2-{line}a b\n") == "1:***\na b\n"


@pytest.mark.parametrize("part", [slice(0, 3), slice(5, 12), slice(-3, None)])
def test_other_secrets_beside_a_part_of_a_key_are_masked_whole(part):
    variables = "DB_PASSWORD=Xk7Qm2Rv9TbW4nLp!z8Hs#Ye3\nAPI_TOKEN=Zt4Kp9Wm2Xc7Rb5NvQ8d-Lh3Fy6Gs1Ja_Ue0Mi7Do2Pw\n"
    shown = mask("".join(key_lines("PRIVATE KEY")[part]) + "# the others\n" + variables)
    assert shown.endswith("# the others\nDB_PASSWORD=***\nAPI_TOKEN=***\n")


@pytest.mark.parametrize("name", ["const privateKey: string = ", 'config["private_key"] = ', "PRIVATE_KEY="])
@pytest.mark.parametrize("part", [slice(1, 4), slice(-3, None)])
def test_a_secrets_name_before_a_few_lines_of_a_key_does_not_hide_what_they_are(name, part):
    lines = [line.strip() for line in key_lines("PRIVATE KEY")[part]]
    shown = mask(name + " +\n  ".join(f'"{line}"' for line in lines))
    assert not any(line in shown for line in lines if "END" not in line)


@pytest.mark.parametrize("part", [slice(0, 1), slice(0, 3), slice(-3, None)])
@pytest.mark.parametrize("value", [': string = "Xy7mwNq"', ' = "my Xy7mwNq 9Z"', "=[-old-]{+Xy7mwNq+}"])
def test_a_long_name_that_looks_like_a_line_of_a_key_still_gives_its_value_away(part, value):
    text = "".join(key_lines("PRIVATE KEY")[part]) + f"# the others\nconf.ts: ProdMySqlDbRootUserPassword{value}\n"
    assert "Xy7mwNq" not in mask(text)


@pytest.mark.parametrize(
    "name", ["secret: ", "JWT_SECRET=", "密码：", "PRIVATE_KEY=", 'SIGNING_KEY="', '"private_key": "', "--key "]
)
@pytest.mark.parametrize("line_end", ["\n", "\\n"])
def test_a_cut_off_key_behind_a_secrets_name(name, line_end):
    lines = [line.strip() for line in key_lines("RSA PRIVATE KEY")[:3]]
    shown = mask(name + line_end.join(lines)[:-48])
    assert "PRIVATE KEY" not in shown and not any(line[:16] in shown for line in lines[1:])


@pytest.mark.parametrize("name", ["", "PRIVATE_KEY=", "SECRET=", "--key ", "password = "])
@pytest.mark.parametrize("form", ['"{}\\n" \\', "'{}',", "ec.pem-{}", "{0} | {0}"])
@pytest.mark.parametrize("width", [28, 43, 64])
@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_key_that_is_cut_off_below_and_at_the_side(name, form, width, count):
    key = ec.derive_private_key(7**89, ec.SECP256R1())
    begin, *body = (
        key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode().split("\n")
    )
    lines = [line[:width] for line in body[:count]]
    shown = mask(name + "\n".join(map(form.format, (begin, *lines))))
    assert not any(line[:12] in shown for line in lines), shown


@pytest.mark.parametrize("form", ["[-{}-]", "{{+{}+}}"])
def test_a_word_diff_that_is_cut_off_inside_a_key(form):
    begin, *lines = (line.strip() for line in key_lines("PRIVATE KEY")[:9])
    shown = mask("private_key = " + "\n".join(map(form.format, (f'"""{begin}', *lines))))
    assert not any(line[:24] in shown for line in lines)


def test_the_end_of_a_putty_key():
    secret = base64.b64encode(random.Random(0).randbytes(36)).decode()
    assert secret not in mask(f"Private-Lines: 1\n{secret}\n") + mask(f"{secret}\nPrivate-MAC: {'0a' * 20}\n")


def test_a_hunks_heading_repeats_no_line_of_a_key():
    hunk = "@@ -9,1 +9,1 @@ {}\n-port: 1\n+port: 2\n"
    assert mask(hunk.format(key_lines("PRIVATE KEY")[1].strip())) == hunk.format("***")
    assert mask(hunk.format("def settings():")) == hunk.format("def settings():")


def test_what_is_known_to_be_no_key_stays():
    certificate, hashes = key_lines("CERTIFICATE"), [hashlib.sha256(bytes(n)).hexdigest() + "\n" for n in range(20)]
    folders = [f"ShopBackend/src/main/java/com/example/shop/modules/order/servic{n}\n" for n in range(5)]
    old, new = (f'  integrity="sha384-{line.strip()}"\n' for line in certificate[1:3])
    for text in (
        "".join(folders),
        patch_of([*folders, old], [*folders, new]),
        "".join(certificate),
        patch_of(certificate, [*certificate, "# a note\n"]),
        patch_of([], certificate[1:-1]),
        patch_of(hashes, hashes[:10] + hashes[11:]),
        'import java.security.NoSuchAlgorithmException\npem = pem.replace("-----END PRIVATE KEY-----", "")\nreturn\n',
    ):
        assert mask(text) == text
