import html
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from keyword_models import keywords as keywords
from web_server import serving

import ytlean
from ytlean.web import limits

TOKEN = "an-invented-token-for-tests"


@pytest.fixture(scope="module")
def client(keywords):
    with serving(model=keywords) as client:
        yield client


def scores(client, titles, **options):
    return client.post("/api/score", json={"titles": titles, **options}).raise_for_status().json()["scores"]


def test_rows_are_those_of_score(client):
    titles = ["Republicans gut Medicaid again", "Easy sourdough bread", "", None, 'Ünïcode "quoted" \n 🎉']
    expected = ytlean.score(pl.DataFrame({"title": titles}), model="fast", all=True)
    assert scores(client, titles, model="fast", all=True) == expected.to_dicts()
    assert scores(client, []) == []


def test_a_large_batch_comes_whole_and_in_order(client):
    titles = [f"tax {number}" for number in range(10_000)]
    assert scores(client, titles, model="fast") == ytlean.score(titles, model="fast").to_dicts()


def test_words_come_in_order_with_their_effects(client):
    political, recipe = scores(client, ["union senate", "recipe"], explain=True)
    assert [word["word"] for word in political["words"]] == ["union", "senate"]
    assert political["words"][0]["effect"] < 0 > political["ideology"]
    assert political["explanation"].startswith("union (-")
    assert (recipe["status"], recipe["ideology"], recipe["words"]) == ("not_political", None, None)


def test_a_title_is_never_a_path(client, samples):
    path = str(samples / "tables" / "tuber.csv")
    assert [row["title"] for row in scores(client, [path])] == [path]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "Expected `object`"),
        (b'{"titles": ["a"', "not valid JSON"),
        (b'{"title": ["a"]}', "unknown field `title`"),
        (b'{"titles": "a"}', "Expected `array`"),
        (b'{"titles": ["a", 5]}', "titles[1]"),
        (b'{"titles": ["a"], "model": "some/folder"}', "$.model"),
        (b'{"titles": ["\xe9"]}', "UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=range(8),
)
def test_a_bad_body_is_refused_with_its_cause(client, body, cause):
    reply = client.post("/api/score", content=body)
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


def test_half_an_emoji_is_still_a_title(client):
    reply = client.post("/api/score", content=rb'{"titles": ["border \ud83d"]}')
    assert reply.json()["scores"][0]["status"] == "ok"


def test_limits_are_stated_when_passed(client, monkeypatch):
    def refusal(**request):
        reply = client.post("/api/score", **request)
        assert reply.status_code == 413
        return reply.json()["detail"]

    assert "100,000" in refusal(json={"titles": [""] * 100_001})
    assert "1,000" in refusal(json={"titles": [""] * 1001, "explain": True})
    assert "2,000" in refusal(json={"titles": ["a" * 2001], "explain": True})
    monkeypatch.setattr(limits, "MAX_REQUEST_BYTES", 1 << 20)
    assert "1 MB" in refusal(content=b" " * (2 << 20))
    assert "1 MB" in refusal(content=iter([b" " * (1 << 20)] * 2))
    assert len(scores(client, ["tax"])) == 1


def test_32_clients_each_get_their_own_rows(client):
    def ask(number):
        titles = [f"{'border' if number % 2 else 'union'} {number}"] * (number + 1)
        return [(row["title"], row["ideology"] > 0) for row in scores(client, titles)] == [
            (title, bool(number % 2)) for title in titles
        ]

    with ThreadPoolExecutor(32) as pool:
        assert all(pool.map(ask, range(64)))


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "elsewhere.example"}, 403),
        ({"Host": "localhost.elsewhere.example"}, 403),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
    ],
)
def test_foreign_hosts_and_origins_are_refused(client, headers, status):
    assert client.post("/api/score", json={"titles": []}, headers=headers).status_code == status
    assert client.get("/api/sheets/none.csv", headers=headers).status_code == (403 if status == 403 else 404)


def test_a_token_guards_everything(keywords):
    with serving(model=keywords, token=TOKEN, hosts=["Lab.example"]) as client:
        assert {client.get(path).status_code for path in ("/", "/docs", "/openapi.json", "/api/sheets")} == {401}
        assert client.get("/", headers={"Accept": "text/html"}).headers["location"] == "/login"
        assert client.get("/", headers={"Authorization": "Bearer wrong"}).status_code == 401
        assert client.get("/", headers={"Authorization": f"Bearer {TOKEN}", "Host": "lab.example"}).status_code == 200
        assert client.post("/login", data={"token": "wröng"}).status_code == 401
        assert TOKEN not in client.post("/login", data={"token": TOKEN}).headers["set-cookie"]
        assert len(scores(client, ["tax"])) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--allow-host", "lab.example"], "needs a token"),
        (["--host", "0.0.0.0"], "needs a token"),
        (["--token", "short"], "16 or more"),
        (["--model", "nowhere"], "No model 'nowhere'"),
        (["--sheet", "nowhere.csv"], "nowhere.csv"),
    ],
)
def test_bad_options_stop_it_before_it_listens(cli, monkeypatch, arguments, cause):
    monkeypatch.delenv("YTLEAN_TOKEN", raising=False)
    monkeypatch.setattr("ytlean.web.server.listen", lambda *_: pytest.fail("it tried to listen"))
    outcome = cli("serve", "--no-browser", *arguments)
    assert outcome.code == 2
    assert cause in outcome.err


def test_a_busy_port_is_named(cli, client):
    outcome = cli("serve", "--no-browser", "--port", client.base_url.port)
    assert outcome.code == 2
    assert f"port {client.base_url.port}" in outcome.err


def test_openapi_describes_every_column(client):
    operation = client.get("/openapi.json").json()["paths"]["/api/score"]["post"]
    example = operation["requestBody"]["content"]["application/json"]["example"]
    described = operation["responses"]["200"]["content"]["application/json"]["schema"]["properties"]["scores"]
    assert set(described["items"]["properties"]) == set(scores(client, **example, explain=True)[0])


def test_the_r_example_runs(client):
    if not shutil.which("Rscript") or subprocess.run(["Rscript", "-e", "library(httr2)"]).returncode:
        pytest.skip("R with httr2 is not installed")
    code = html.unescape(re.search(r"<pre[^>]*>(library.*?)</pre>", client.get("/docs").text, re.DOTALL)[1])
    printed = subprocess.run(["Rscript", "-"], input=code, capture_output=True, text=True, check=True).stdout
    assert re.search(r"Senate passes the budget bill +ok", printed)
