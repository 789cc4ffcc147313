import json
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest

from streamsnip.errors import InputError, StreamsnipError
from streamsnip.views.dashboard import server
from streamsnip.views.dashboard.access import Access
from streamsnip.views.dashboard.server import serve_dashboard
from tests.example_messages import patterned

TOKEN = "a-token-for-these-tests"
DATA = ["/page/ward", "/page/bed?source=bed-1", "/api/v1/beds", "/api/v1/beds/bed-1/history"]


@pytest.fixture
def ward(ward):
    ward.add(patterned())
    return ward


def get(address, path, **headers):
    connection = HTTPConnection("127.0.0.1", urlsplit(address).port, timeout=60)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def test_on_loopback_it_answers_only_to_loopback_names(ward):
    with serve_dashboard(ward, port=0) as address:
        assert address.startswith("http://127.0.0.1:")
        for path in DATA:
            for name in ("localhost", "LOCALHOST:8050", "127.0.0.1:1", "[::1]:8050"):
                assert "bed-1" in get(address, path, Host=name).text
        for path in ["/", "/main.js", *DATA]:
            for name in ("ward.example", "localhost.example", "127.0.0.1.example", "0.0.0.0", "192.0.2.1"):
                assert get(address, path, Host=name).status == 403


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "ward.example"])
def test_any_other_address_needs_a_token_and_then_answers_to_any_name(host):
    with pytest.raises(InputError, match="needs a token"):
        Access(host)
    with pytest.raises(InputError, match="at least 16"):
        Access(host, "short")
    assert Access(host, TOKEN).answers_to("wall.example")


def test_a_token_guards_everything_and_stays_out_of_the_logs(ward, caplog):
    with serve_dashboard(ward, port=0, token=TOKEN) as address:
        assert TOKEN not in address
        for path in ["/", "/main.js", "/?token=wrong", "/page/past?source=bed-1&seconds=60", *DATA]:
            for headers in (
                {},
                {"Authorization": "Bearer wröng"},
                {"Cookie": f"streamsnip-{urlsplit(address).port}=é"},
            ):
                response = get(address, path, **headers)
                assert response.status == 401
                assert "bed-1" not in response.text
        assert "bed-1" in get(address, DATA[0], Authorization=f"Bearer {TOKEN}").text

        welcome = get(address, "/?" + urlencode({"token": TOKEN}))
        cookie = welcome.getheader("Set-Cookie")
        assert (welcome.status, welcome.getheader("Location")) == (303, "./")
        assert "HttpOnly" in cookie
        assert TOKEN not in cookie
        assert "bed-1" in get(address, DATA[0], Cookie=cookie.partition(";")[0]).text
        assert get(address, f"/?token={TOKEN}%ff").status == 400
    assert TOKEN not in caplog.text


def test_wrong_requests_get_plain_answers(ward):
    with serve_dashboard(ward, port=0) as address:
        assert [get(address, path).status for path in ("/../server.py", "/nothing", "/page/ward?since=x")] == [
            404,
            404,
            400,
        ]
        for path in ("/page/bed?source=nobody", "/page/past?source=nobody&seconds=60"):
            assert get(address, path).text == "[]"
        assert get(address, "/page/past?source=bed-1&seconds=99999999999999999999").status == 400


def test_the_api_refuses_in_json_and_gives_no_half_ward(ward):
    with serve_dashboard(ward, port=0, token=TOKEN) as address:
        assert "token" in json.loads(get(address, "/api/v1/beds").text)["error"]
        ward.problem = "Kafka is away"
        assert get(address, "/api/v1/beds", Authorization=f"Bearer {TOKEN}").status == 503


def test_a_port_in_use_is_an_error_only_if_it_was_asked_for(ward, monkeypatch):
    with serve_dashboard(ward, port=0) as first:
        port = urlsplit(first).port
        with pytest.raises(StreamsnipError, match=f"port {port}"), serve_dashboard(ward, port=port):
            pass
        monkeypatch.setattr(server, "DEFAULT_PORT", port)
        with serve_dashboard(ward) as second:
            assert second != first
            assert get(second, "/").status == 200
