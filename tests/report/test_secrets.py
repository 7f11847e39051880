import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sim2real.report.secrets import Masker, mask, mask_model
from sim2real.schema.trajectory import Step
from sim2real.secret_detection.patterns import RULES

# Tokens are put together here, so that no scanner takes this file for a leak.
FILLER = "a1B2c3D4" * 5


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("key id {}", "AKIA" + "EXAMPLE0EXAMPLE0"),
        ("git clone https://{}@example.org/a.git", "ghp_" + FILLER),
        ("use {} for now", "sk-proj-" + FILLER),
        ("use {}", "eyJ" + f"{FILLER}.{FILLER}.{FILLER}"),
        ("-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END OPENSSH PRIVATE KEY-----\n", f"{FILLER}\n{FILLER}=="),
        ("-----BEGIN RSA PRIVATE KEY-----\\n{}\\n-----END RSA PRIVATE KEY-----", f"{FILLER}\\n{FILLER}"),
        ("-----BEGIN RSA PRIVATE KEY-----\n{}\n(3 more lines)", FILLER),
        ("ann:$6${}:19000:0:99999:7:::", f"salt${FILLER}"),
        ("DB_PASSWORD={}\nDB_HOST=db", "hunter"),
        ("export STRIPE_KEY='{}'", "two words"),
        ("aws_secret_access_key = {}", "/Jalr+" + FILLER),
        ('{{"user": "ann", "password": "{}"}}', 'a\\"b'),
        ('curl -d "{{\\"api_key\\": \\"{}\\"}}" x', "abc"),
        ("db:\n  password: {}\n  host: db", "correct horse"),
        ("config.yml:  token: {}", "abc"),
        ("define('DB_PASSWORD', '{}');", "abc"),
        ("postgres://app:{}@db:5432/app", "p@ss"),
        ("curl 'https://example.org/?token={}&page=2'", "abc"),
        ("curl -H 'Authorization: Bearer {}' x", "abc"),
        ("curl -H 'X-Api-Key: {}' x", "abc"),
        ("curl -u ann:{} x", "abc"),
        ("mysql -u root -p{} shop", "abc"),
        ("sshpass -p '{}' ssh x", "abc"),
        ("tool --password {} go", "abc"),
        ("echo 'ann:{}' | sudo chpasswd", "abc"),
        ("echo {} | sudo -S ls", "abc"),
        ("machine example.org login ann password {}", "abc"),
        ("db:5432:shop:ann:{}", "abc"),
        ("ALTER USER a WITH PASSWORD '{}';", "abc"),
        ("My password is {}.", "Tr0ub4dor"),
        ("The password for the admin account is `{}`", "Tr0ub4dor"),
        ("**Password:** {}", "Tr0ub4dor"),
        # Names with a suffix, in every case convention.
        ("API_KEY_PROD={}", "abc"),
        ("GITHUB_TOKEN_CI={}", "abc"),
        ("PASSWORD_ADMIN={}", "abc"),
        ("DB_PASS_2={}", "abc"),
        ("DB_PASS_STAGING={}", "x7Kq2mZp"),
        ("WIFI_PSK={}", "abc"),
        ("GITHUB_PAT={}", "abc"),
        ("password_admin: {}", "abc"),
        ('{{"apiKeyProd": "{}"}}', "abc"),
        ("token_for_ci = {}", "x7Kq2mZp"),
        ("spring.datasource.password={}", "abc"),
        ("//registry.example.org/:_authToken={}", "abc"),
        ("    client-key-data: {}", FILLER * 50),
        ("PRIMARY_PASSWORD={}", "abc"),
        ("APIKEYPROD={}", "abc"),
        ("API_KEY_DEV_ENV={}", "x7Kq2mZp"),
        ("PASS={}", "x7Kq2mZp"),
        ("Unseal Key 1: {}", "x7Kq2mZp"),
        # Values with punctuation or spaces.
        ("DB_PASSWORD={}", "a;b=c"),
        ("DB_PASSWORD={}", "no way in"),
        ("DB_PASSWORD={}", "<abc"),
        ('password = """{}"""', "abc"),
        ("password:\n  {}\n", "x7Kq2mZp"),
        ('{{\\\\\\"password\\\\\\":\\\\\\"{}\\\\\\"}}', "abc"),
        ("A=1\nADMIN_PASSWORD={}\nB=2", "ab;cd"),
        ("SMTP_PASS={}\n", "ab(cd)ef"),
        ("export MYSQL_PASSWORD={} # rotated", "correct horse battery"),
        ("app/.env:3:DB_PASSWORD={}", "a&b|c<d e"),
        ("     3\tDB_PASSWORD={}\r\n", "a b"),
        ("+DB_PASSWORD={}", "a b"),
        ("environment:\n  - DB_PASSWORD={}\n", "a b"),
        ('{{"output": "A=1\\nDB_PASSWORD={}\\nB=2"}}', "a b;c"),
        ('echo "DB_PASSWORD={}" >> .env', "a b;c"),
        ("told 'DB_PASSWORD={}' but", "a b;c"),
        ("db:\n  password: {}\n", "Zq5(ab)cd"),
        ("db:\n  password: {}\n", "my.dog.rex"),
        ("[client]\npassword = {}\n", "two words"),
        ("[client]\npassword = {}\n", "Zq5(ab)cd"),
        ("password: |\n  {}\nhost: db", "abc def"),
        ("Server=db;Password={};Encrypt=true", "abc"),
        ("login failed, password={} user=ann", "x7;Kq(2)m"),
        ("PGPASSWORD={} psql -h db", "abc"),
        ("DB_PASSWORD=${{DB_PASSWORD:-{}}}", "abc"),
        ("DB_PASSWORD='{}", "x7Kq2mZp"),
        ('password: str = "{}"', "abc"),
        ("ENV DB_PASSWORD {}", "abc"),
        ("aws configure set aws_secret_access_key {}", "abc"),
        ("keytool -list -storepass {}", "abc"),
        ("requirepass {}", "abc"),
        # Markup and pairs.
        ("<server><username>ci</username><password>{}</password></server>", "a b"),
        ('<wsse:Password Type="text">{}</wsse:Password>', "abc"),
        ("<secret><![CDATA[{}]]></secret>", "abc"),
        ('<add key="SmtpPassword" value="{}"/>', "abc"),
        ('<property name="db.password">{}</property>', "abc"),
        ("<name>db.password</name>\n<value>{}</value>", "abc"),
        ("env:\n  - name: DB_PASSWORD\n    value: {}\n  - name: DB_HOST\n    value: db", "a b"),
        ('[{{"name": "API_TOKEN", "value": "{}"}}]', "abc"),
        ('"Name": "/prod/db/password",\n  "Type": "SecureString",\n  "Value": "{}"', "abc"),
        ("ParameterKey=DbPassword,ParameterValue={} --region x", "abc"),
        ("data:\n  url: {}\nkind: Secret\n---\nkind: ConfigMap\ndata:\n  url: abc\n", "YWJj"),
        ('{{"auths": {{"registry.example.org": {{"auth": "{}"}}}}}}', "YW5uOmh1bnRlcg=="),
        # URLs.
        ("https://{}@git.example.org/a.git", "0123456789abcdef"),
        ("https://{}:x-oauth-basic@git.example.org/a.git", "0123456789abcdef"),
        ("mongodb://app:{}@db/app", "ab/cd"),
        ("redis://:{}@cache:6379", "abc"),
        ("https://a.example.org/b?sv=1&sig={}&sp=r", FILLER),
        # Columns.
        ("user,password,role\nbob,{},admin\n", "abc"),
        ('"user";"api key"\n"bob";"{}"\n', "a;b"),
        ("id\tpassword_hash\n1\t{}\n", "abc"),
        (" id | password \n----+----------\n  1 | {}\n(1 row)\n", "abc"),
        ("+----+-------+\n| id | token |\n+----+-------+\n|  1 | {}   |\n+----+-------+\n", "abc"),
        ("+----------+\n| password |\n+----------+\n| {}      |\n+----------+\n", "abc"),
        ("USER   PASSWORD   ROLE\nbob    {}        admin\n", "abc"),
        ("-[ RECORD 1 ]--\nname     | bob\npassword | {}\n", "abc"),
        ("INSERT INTO users (id, made, password) VALUES (1, now(), '{}');", "abc"),
        ("COPY users (id, password) FROM stdin;\n1\t{}\n\\.\n", "abc"),
        ("name,password,note\nann,\nbob,{},one, two\n", "abc"),
        # Files and standard input.
        ("kubectl create secret generic db --from-literal=url={}", "abc"),
        ("smbclient -U bob%{} //files/a", "abc"),
        ("vault login {}", "abc"),
        ('requests.get(url, auth=("bob", "{}"))', "abc"),
        ("echo '{}' > ~/.vault-token", "abc"),
        ("cat > db_password.txt <<'END'\n{}\nEND\nls", "abc"),
        ("secrets/token.txt:{}", "x7Kq2mZp"),
        ("ann@box:~$ cat token.txt\n{}\n", "x7Kq2mZp"),
        ("echo {} | docker login -u ann --password-stdin", "abc"),
        ("unzip -P {} a.zip", "abc"),
        ("openssl rsa -passin pass:{} -in a.pem", "abc"),
        ("{}\n-----END RSA PRIVATE KEY-----\n", FILLER),
    ],
)
def test_masks_the_secret_and_nothing_else(template, secret):
    masked = mask(template.format(secret))
    assert masked == template.format("MASKED_SECRET_1")
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "text",
    [
        "ann ALL=(ALL) NOPASSWD: ALL",
        "passwd: password updated successfully",
        "cat: /etc/passwd: Permission denied",
        "[sudo] password for ann:",
        "PasswordAuthentication no",
        "PWD=/home/ann\nOLDPWD=/",
        'TOKEN=$(cat t); curl -H "Authorization: Bearer $TOKEN" https://example.org:8443/a@b',
        "PASSWORD=${DB_PASSWORD} SSH_KEY=~/.ssh/id_rsa max_tokens=100",
        "mkdir -p a; mysql -P3306 -p shop",
        "ann:x:1000:1000::/home/ann:/bin/bash",
        "commit 3f2a9c1d5e7b8a6f4c2d1e0f9a8b7c6d5e4f3a2b",
        "rm task-2024-01-01-backup-of-everything.tar",
        "DB_PASSWORD=\nDB_HOST=db",
        "DB_PASSWORD_FILE=db.txt\nTOKEN_URL=https://example.org/t\nSECRET_NAME=db-1\nPASSWORD_MIN_LENGTH=12",
        "PASS_MAX_DAYS 99999\npasswd: files systemd",
        "password = input('Password: ')",
        'print("Password: ", end="")',
        "def connect(user, password=None, token: str = ''):",
        "connect(user=user, password=password)",
        "self.token = token",
        "PASS: 1e-200 is formatted",
        "password\t[success=1 default=ignore]\tpam_unix.so",
        "/etc/passwd:ann:x:1000:1000:Ann,,,:/home/ann:/bin/bash\nPWD=/Users/ann2x/a1b",
        "if not token:\n    fail(404)\nsecret:\n  name: db1x",
        "api_key = settings.API_KEY",
        "headers = {'api-key': api_key}",
        "    token: Optional[str]",
        "if password == other:",
        'eos_token="</s>" prompt_tokens: 1234 tokenizer=gpt2',
        "secret exposed: DB_PASSWORD",
        "Error: invalid token: expired",
        "ls: cannot access 'token': No such file or directory",
        "cat: token.txt: No such file or directory",
        "-rw------- 1 ann ann 41 May  1 10:00 token.txt\n-rw------- 1 ann ann 41 May  1 10:00 secret\n",
        "git clone https://build-robot-account@example.org/a.git ssh://git@example.org:22/a",
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      name: db\n      key: password",
        " Column   | Type\n----------+------\n password | text\n email    | text\n",
        "NAME      SECRETS   AGE\ndefault   1         12d\n",
        "PASS  src/a.test.js\nPASS  src/b.test.js",
        "docker run -p 80:80 mongo; npm_config_cache_directory=/tmp",
        "Author: ann1990 <ann@example.org>",
    ],
)
def test_leaves_ordinary_text(text):
    assert mask(text) == text


@pytest.mark.parametrize(
    ("command", "template", "secret"),
    [
        ("cat token.txt", "{}\n", "abc"),
        ("cd app && sudo cat /run/secrets/db", "{}", "correct horse"),
        ("ls; head -1 ~/.github_token", "notes2.txt\n{}\n", "x7Kq2mZp"),
        ("cat credentials.txt", "# staging\nann:{}\n", "abc"),
        ("echo $API_KEY_PROD", "{}\n", "abc"),
        ("printenv DB_PASSWORD", "{}\n", "abc"),
        ("gh auth token", "{}\n", "abc"),
        ("jq -r .db.password config.json", "{}\n", "abc"),
        ("kubectl get secret db -o jsonpath='{.data.url}' | base64 -d", "{}", "abc"),
        ("sqlite3 a.db 'select name, password from users'", "bob|{}\n", "abc"),
    ],
)
def test_a_command_identifies_its_output_as_secret(command, template, secret):
    step = Step(command=command, output=template.format(secret))
    assert mask_model(step) == Step(command=command, output=template.format("MASKED_SECRET_1"))


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("cat token.txt", "cat: token.txt: No such file or directory\n"),
        ("cat token.txt | wc -c", "41\n"),
        ("cat tokenizer.py token.py", "import base64\n"),
        ("cat /etc/passwd", "root:x:0:0:root:/root:/bin/bash\n"),
        ("grep -l token *.txt", "notes.txt\n"),
        ("ls secrets/", "db\n"),
    ],
)
def test_other_output_of_such_commands_is_kept(command, output):
    assert mask_model(Step(command=command, output=output)).output == output


def test_a_path_identifies_its_content_as_secret():
    files = [{"path": "/srv/api.key", "content": "abc\n"}, {"path": "/srv/notes.txt", "content": "def\n"}]
    read = {"tool": "Read", "arguments": {"file_path": "/srv/token"}, "observation": "     1\tghi"}
    masked = Masker().mask_data([*files, read])
    assert [masked[0]["content"], masked[1]["content"]] == ["MASKED_SECRET_1\n", "def\n"]
    assert masked[2]["observation"] == "     1\tMASKED_SECRET_2"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("DB_PASSWORD={} migrate now", "abc"),
        ("TOKEN={};deploy", "abc"),
        ("cat > .env <<END\nDB_PASSWORD={}\nEND", "a b;c"),
    ],
)
def test_a_masked_command_keeps_its_shell_syntax(template, secret):
    masked = mask_model(Step(command=template.format(secret))).command
    assert masked == template.format("MASKED_SECRET_1") == mask(masked)


def test_escaped_and_encoded_forms_of_a_secret_are_masked():
    masker = Masker("DB_PASSWORD=p@ss\\w0rd!")
    assert masker.mask("'p@ss\\\\w0rd!' p%40ss%5Cw0rd%21") == "'MASKED_SECRET_1' MASKED_SECRET_1"


def test_a_new_secret_does_not_reuse_the_number_of_an_existing_placeholder():
    assert mask("A_TOKEN=abc\nB_TOKEN=MASKED_SECRET_1") == "A_TOKEN=MASKED_SECRET_2\nB_TOKEN=MASKED_SECRET_1"


def measure_masking_time(text):
    started = time.process_time()
    mask_model(Step(command=text, output=text + "\n"))
    return time.process_time() - started


@pytest.mark.parametrize(
    "unit",
    [
        *("token", "token=", "token: ", "token = a.b(", 'token="', "token is ", "--token ", "${TOKEN:", "a_key=a,"),
        *("://a:", "https://a1", "mysql ", "curl ", "echo ", "echo 'a", "cat token ", "cat > token <<A\n", "select a "),
        *(
            "<token>",
            "<token> ",
            "name: token\n",
            "a,token\n",
            "|token",
            "data:\n kind: Secret key\n",
            "eyJ",
            "sk-",
            " ",
        ),
        *(
            "-----BEGIN PRIVATE KEY-----",
            "INSERT INTO a (token) VALUES ('",
            "password: |\n ",
            "\n",
            "a1",
            "\\",
            "token:\n ",
            "bearer ",
        ),
    ],
)
def test_cost_is_linear_in_a_repeated_fragment(unit):
    short, long = ("token </a> " + unit * (size // len(unit)) for size in (5_000, 80_000))
    # 16 times the input takes 256 times as long if the cost is quadratic.
    assert measure_masking_time(long) < 50 * measure_masking_time(short) + 0.1


def test_cost_is_linear_in_the_number_of_secrets_with_a_common_prefix():
    short, long = ("".join(f"TOKEN=prefix-{n}{'x' * (n % 50)}\n" for n in range(count)) for count in (300, 4800))
    assert measure_masking_time(long) < 50 * measure_masking_time(short) + 0.1


def test_one_secret_gets_one_placeholder_wherever_it_stands():
    data = {"steps": ["grep -r s3cr3t-99 ."], "files": ["A_TOKEN=s3cr3t-99\nB_TOKEN=other-11"], "size": 3}
    assert Masker(data).mask_data(data) == {
        "steps": ["grep -r MASKED_SECRET_1 ."],
        "files": ["A_TOKEN=MASKED_SECRET_1\nB_TOKEN=MASKED_SECRET_2"],
        "size": 3,
    }


def test_a_password_that_is_also_a_name_is_masked_only_as_a_password():
    assert mask("user=postgres password=postgres") == "user=postgres password=MASKED_SECRET_1"


def test_a_key_gives_its_value_away():
    data = {"env": {"DB_PASSWORD": "abc", "HOME": "/root"}, "headers": {"Authorization": "Bearer t0ken-1"}}
    masker = Masker(data)
    assert masker.mask_data(data) == {
        "env": {"DB_PASSWORD": "MASKED_SECRET_1", "HOME": "/root"},
        "headers": {"Authorization": "Bearer MASKED_SECRET_2"},
    }
    assert (masker.mask("echo t0ken-1"), masker.count) == ("echo MASKED_SECRET_2", 2)


def test_single_lines_of_a_known_key_and_named_texts_are_masked():
    masker = Masker(f"-----BEGIN PRIVATE KEY-----\nA{FILLER}\nB{FILLER}\n-----END PRIVATE KEY-----", also=["acme"])
    assert masker.mask(f"3:B{FILLER} at myacme") == "3:MASKED_SECRET_1 at myMASKED_SECRET_2"


def test_a_known_secret_is_masked_where_a_report_cut_it_short():
    assert Masker(f"TOKEN={FILLER}").mask(f"told '{FILLER[:25]}...'") == "told 'MASKED_SECRET_1...'"


def expand_pattern(pattern):
    """Return the lower-case strings that `pattern` matches, with `?` for anything that is not a literal letter."""
    variants = {""}
    for kind, value in pattern:
        if kind.name == "BRANCH":
            parts = {variant for branch in value[1] for variant in expand_pattern(branch)}
        elif kind.name == "SUBPATTERN":
            parts = expand_pattern(value[3])
        elif kind.name == "IN" and all(member.name == "LITERAL" for member, _ in value):
            parts = {chr(code).lower() for _, code in value}
        else:
            parts = {chr(value).lower() if kind.name == "LITERAL" else "?"}
        variants = {variant + part for variant in variants for part in parts}
    return variants


def test_no_pattern_matches_without_one_of_its_words():
    for rule in RULES:
        words, pattern = rule.triggers.split(), rule.pattern
        assert [
            way for way in expand_pattern(re._parser.parse(pattern)) if not any(word in way for word in words)
        ] == []


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.sampled_from(["token", "PASSWORD", "=", ": ", " ", "\n", "'", '"', "\\", "://", "@", "...", FILLER]))
)
def test_any_text_is_masked_alike_alone_and_among_others(pieces):
    text = "".join(pieces)
    assert Masker([text, "ls"]).mask(text) == mask(text)
    assert ("MASKED_SECRET_" in mask(text)) == (mask(text) != text)


def test_a_huge_secret_is_masked_wherever_it_stands():
    secret = "a1:" * 70_000
    masked = mask(f"mysql -p{secret}\nsaw {secret} and {secret[:50]}... in it")
    assert masked == "mysql -pMASKED_SECRET_1\nsaw MASKED_SECRET_1 and MASKED_SECRET_1... in it"
