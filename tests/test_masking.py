import pytest

from exf_weixin.base.masking import mask, masked_excerpt
from exf_weixin.base.secret_files import command_excerpt

VALUE = "Zq8madeUp41xWv7Tn3Lk"


@pytest.mark.parametrize(
    "shape",
    [
        'curl -H "Authorization: Bearer {}" localhost',
        "curl -H 'authorization: token {}' localhost",
        "curl -H 'Authorization: Basic {}=='",
        "curl -H 'Authorization: {}'",
        "curl -H 'X-Api-Key: {}'",
        "curl -H 'Cookie: a=b; session={}'",
        "curl -u me:{} localhost",
        "curl localhost/?access_token={}&page=2",
        "git clone https://me:{}@localhost/a.git",
        "mysql -uroot -p{} shop",
        "deploy --api-key {} --fast",
        "deploy --password='{} x'",
        "export DB_PASSWORD={}",
        '+API_KEY = "{}"',
        '+  "client_secret": "{}",',
        '{{\\"token\\":\\"{}\\"}}',
        "+  password: {}",
        "密码是{}，别外传",
        "用sk-{}试试",
        "ghp_{}",
        "-ghp_{}",
        "github_pat_{}",
        "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{}",
        "-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END OPENSSH PRIVATE KEY-----",
        "-----BEGIN RSA PRIVATE KEY-----\\n{}",
        "AGE-SECRET-KEY-1{}",
        "mysql://root:p@{}@localhost/shop",
        "root:{}@tcp(localhost:3306)/shop",
        "localhost/bot1234567890:AA0123456789{}/getMe",
        "aws configure set aws_secret_access_key {}",
        "gh secret set DEPLOY --body {}",
        "echo {} | sudo -S ls",
        "+ENV API_KEY {}",
        '+os.environ["API_KEY"] = "{}"',
        "+define('DB_PASSWORD', '{}');",
        "+  - name: API_TOKEN\n+    value: {}",
        "+<password>{}</password>",
        "+Server=db;Uid=sa;Pwd={};",
    ],
)
def test_a_secret_is_masked_wherever_the_text_is_cut(shape):
    text = shape.format(VALUE)
    assert "***" in mask(text) and VALUE[-4:] not in mask(text) and mask(mask(text)) == mask(text)
    assert not any(VALUE[:4] in masked_excerpt(text, limit) for limit in range(5, 90))


@pytest.mark.parametrize(
    "text",
    [
        "PGPASSWORD=hunter psql",
        "password: hunter",
        "password: string.hunter",
        "password: hunter.secret",
        "MAX_TOKEN=hunter",
        "primaryKey: hunter2hunter",
        "https://git:hunter@localhost/a.git",
        'login(password="hunter")',
        "+  password: Root@hunter",
        "+spring.datasource.password=Roothunter",
        "curl -H 'X-Api-Key: hunterhunterhunter'",
    ],
)
def test_a_password_needs_no_digit(text):
    assert "hunter" not in mask(text)


@pytest.mark.parametrize(
    "code",
    [
        "sorted(rows, key=lambda row: row.id)",
        "token = get_token2(user)",
        "login(password=password, max_tokens=100000)",
        "password: SecretStr",
        "+  password: string",
        "+  password: req.body.password",
        "+  secret: process.env.JWT_SECRET",
        "+  key: Uint8Array;",
        "+def exchange(self, peer_public_key: X25519PublicKey) -> bytes:",
        '+sort_key = "user_v2_list"',
        "+MAX_TOKEN=4096",
        '+token: str = "identifier"',
        '+MAX_TOKEN = os.getenv("MAX_TOKEN", "4096")',
        "+USE_TOKEN=true",
        '+  "password": "Enter your password",',
        '+  "password": "请输入 8 位以上的密码",',
        'print("password: " + name + " is set")',
        'ask("Password:"), log("asked for it")',
        "+url = ssh://git@localhost/a.git",
        "+// Bearer authentication is used",
        "struct sk_buff_head queue;",
        "git checkout task-12345678 && mkdir -p build",
        'curl -H "Authorization: Bearer $TOKEN"',
        'API_KEY = os.environ["API_KEY"]',
        'NEEDED = ("API_KEY", "BASE_URL")',
        "ENV API_KEY $API_KEY",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
    ],
)
def test_ordinary_code_stays_as_it_is(code):
    assert mask(code) == code


@pytest.mark.parametrize(
    "line",
    [
        "  password: [-hunter1-]{+hunter2+}",
        'SECRET_KEY = [-"hunter1"-]{+"hunter2"+}',
        '"api_key": [-"hunter1",-]{+"hunter2",+}',
        "[-API_TOKEN=hunter1-]{+API_TOKEN=hunter2+}",
        'api_key = [-"hunter1"  # old-]{+os.getenv("KEY", "hunter1")+}',
        'SECRET_KEY = "hunter1""hunter2"',
        'SECRET_KEY: str = [-"hunter1"-]{+"hunter2"+}',
        "'token': 'hunter1','hunter2',",
    ],
)
def test_a_diff_by_words_shows_neither_value(line):
    assert "hunter" not in mask(line)


@pytest.mark.parametrize(
    "command",
    ["echo 'HOST=inner' >> {}", "echo HOST=inner | tee {}", "cat > {} <<EOF\nHOST=inner\nEOF", "sed -i s/a/inner/ {}"],
)
def test_what_a_command_writes_is_shown_unless_the_file_is_hidden(command, tmp_path):
    assert "inner" in command_excerpt(command.format("notes.txt"), str(tmp_path), 100)
    assert "inner" not in command_excerpt(command.format(".env"), str(tmp_path), 100)


@pytest.mark.parametrize(
    "source",
    ['os.getenv("PW", "{}")', "os.environ.get('PW', '{}')", 'env("PW", default="{}")', "process.env.PW || '{}'"],
)
def test_a_password_that_code_falls_back_on(source):
    line = f"+MAIL_PASSWORD = {source}"
    assert mask(line.format("hunter")) == line.format("***")


def test_compact_json_keeps_the_name_after_a_secret():
    shape = '{"access_token":"%s","refresh_token":"%s","token":"name","value":"count"}'
    assert mask(shape % (VALUE, VALUE)) == shape % ("***", "***")


@pytest.mark.parametrize(
    "line",
    ['API_KEY: str = "{}"', "db_password: Optional[str] = '{}'", 'const apiKey: string = "{}";', 'TOKEN: &str = "{}"'],
)
def test_a_secret_with_a_type(line):
    assert mask(line.format(VALUE)) == line.format("***")


def test_any_key_with_a_type_if_its_value_has_a_digit():
    shape = 'SECRET_KEY: str = "{0}"\nJWT_SIGNING_KEY: str = "{0}"\nkey: str = "name"\n'
    assert mask(shape.format(VALUE)) == shape.format("***")


def test_a_typed_token_of_two_parts():
    assert mask(f'API_TOKEN: str = "admin:{VALUE}"') == 'API_TOKEN: str = "***"'


@pytest.mark.parametrize("value", ["abcd efgh ijkl mnop", "Tr0ub4dor and3more", "it's not for you", "My password 2024"])
@pytest.mark.parametrize(
    "line",
    [
        '+EMAIL_HOST_PASSWORD = "{}"',
        '{{"password": "{}", "user": "me"}}',
        '{{\\"password\\":\\"{}\\",\\"user\\":\\"me\\"}}',
        'passphrase: str = "{}"  # for the "old" key',
        'app.config["MAIL_PASSWORD"] = "{}"',
        'PASSWORD = os.getenv("PW", "{}")',
    ],
)
def test_a_password_with_spaces(line, value):
    assert mask(line.format(value)) == line.format("***")


@pytest.mark.parametrize("line", ["+  password: {}", "MAIL_PASSWORD={}\nMAIL_PORT=587"])
def test_a_mail_password_in_four_groups_needs_no_quotes(line):
    assert mask(line.format("abcd efgh ijkl mnop")) == line.format("***")
