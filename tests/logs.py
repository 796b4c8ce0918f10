"""Made-up logs in the formats of real ones."""

import json
import random
import re

AGENTS = [
    "Mozilla/5.0 (Windows NT 6.3; WOW64; rv:27.0) Gecko/20100101 Firefox/27.0",
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_9_1) AppleWebKit/537.36 (KHTML, like Gecko) Safari",
    "Mozilla/5.0 (compatible; Examplebot/2.1; +http://bot.example/info)",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 7_0_4 like Mac OS X) Mobile/11B554a",
    "Feed reader - 404 subscribers; debug=true",
    "Tiny Error Checker",
    "curl/8.5.0",
    "-",
]
REFERRERS = ["-", "https://search.example/url?sa=t&q=fatal+error&status=500", "android-app://mail"]
PATHS = [
    "/",
    "/error",
    "/blog/tags/rants?flav=rss20",
    "/files/?C=S;O=A",
    "/wiki/Tree_(graph_theory)",
    "/search?q=KeyError&exact=false",
    "/a;session=abc",
]
USERS = ["-", "alice", "Bob", "carol", "info"]
ADDRESSES = ["10.0.3.7", "192.0.2.44", "2001:db8:f:c::abc", "::1"]


def _fields(rng, method, status):
    return {
        "ip": rng.choice(ADDRESSES),
        "user": rng.choice(USERS),
        "time": f"10:{rng.randrange(60):02}:{rng.randrange(60):02}",
        "method": method,
        "path": rng.choice(PATHS),
        "status": status,
        "size": rng.choice([0, 200, 404, 503, rng.randrange(99999)]),
        "referrer": rng.choice(REFERRERS),
        "agent": rng.choice(AGENTS),
    }


_COMBINED = (
    '{ip} - {user} [04/Mar/2026:{time} +0000] "{method} {path} HTTP/1.1" {status} {size} '
    '"{referrer}" "{agent}"'
)


def _nested(x):
    headers = {"User-Agent": [x["agent"]]} | ({"Accept": ["*/*"]} if x["size"] % 2 else {})
    request = {"method": x["method"], "uri": x["path"], "headers": headers}
    return json.dumps({"level": "info", "request": request, "status": x["status"], "n": x["size"]})


REQUESTS = {
    "combined": lambda x: _COMBINED.format(**x),
    "within json": lambda x: json.dumps({"log": _COMBINED.format(**x) + "\n", "stream": "stdout"}),
    "nested json": _nested,
    "quoted json": lambda x: json.dumps({k: str(x[k]) for k in x if k != "ip"}),
    "logfmt": lambda x: (
        'ts={time} method={method} path="{path}" status={status} bytes={size} user={user} '
        'user_agent="{agent}"'.format(**x)
    ),
    "bare": lambda x: "{method} {path} {status} {size} ms - {size}".format(**x),
    "host first": lambda x: "{time} {method} shop.example {path} {status} {size}".format(**x),
    "cache": lambda x: "{time} TCP_MISS/{status} {size} {method} {path}".format(**x),
    "balancer": lambda x: '{time} {status} "{method} {path} HTTP/1.1" "{agent}" -'.format(**x),
    "status first": lambda x: "{time} | {status} | {size}ms | {method} {path}".format(**x),
}


def requests(count, style="combined", seed=0, methods=("GET",), statuses=(200, 204)):
    rng = random.Random(seed)
    drawn = (_fields(rng, rng.choice(methods), rng.choice(statuses)) for _ in range(count))
    return list(map(REQUESTS[style], drawn))


# A line, a line of its kind, and one of another. Each N is a number, drawn anew for each line.
CHANGES = [
    ("[10:00:N] {} [Broker id=N] Rolled segment N (log.Local)", "INFO", "INFO", "ERROR"),
    ("10:00:00.N {} N --- [pool-N] a.b.Cart : Saved cart N", " WARN", " WARN", "FATAL"),
    ("[10:00:N] production.{}: job N done", "INFO", "INFO", "ERROR"),
    ("{}0304 10:00:00.N N sync.go:N] Synced N pods", "I", "I", "E"),
    ("<{}>Mar  4 10:00:N web app[N]: queue is N long", "30", "30", "27"),
    ("\x1b[2m10:00:N\x1b[0m \x1b[32m{}\x1b[0m queue is N long", "INF", "INF", "ERR"),
    ('{{"level":{},"time":N,"msg":"tick"}}', "30", "30", "50"),
    ('{{"severity":"{}","time":N,"message":"tick"}}', "DEFAULT", "DEFAULT", "HIGH"),
    ('{{"PRIORITY":"{}","_PID":"N","MESSAGE":"tick"}}', "6", "6", "3"),
    ('{{"level":30,"res":{{"statusCode":{}}},"responseTime":N}}', "200", "204", "502"),
    ("ts=N level={} msg=tick took=Nms", "info", "info", "warn"),
    ("ts=N upstream_status={} bytes=N", "200", "206", "404"),
    ("ts=N job=backup status={} took=N", "ok", "ok", "failed"),
    ("10:00:N health check returned {} in N ms", "200", "204", "500"),
    ("10:00:N upstream responded with {} after N tries", "200", "201", "503"),
    ("10:00:N request ended with status {}.", "200", "204", "404"),
    ("10:00:N Completed {} in Nms", "200 OK", "204 No Content", "500 Internal Server Error"),
    ('INFO: 10.0.0.1:N - "GET /N HTTP/1.1" {}', "200 OK", "201 Created", "404 Not Found"),
    ('10.0.0.N - - [04/Mar/2026:10:00:N] "{}" 400 N "-" "-"', "-", r"\x16\x03 abc", "GET / x"),
    ("10:00:N init[1]: a.service: Main process exited, code=exited, status={}",
     "1/FAILURE", "203/EXEC", "0/SUCCESS"),
    ("10:00:N container N exited with code {}", "1", "137", "0"),
    ("10:00:N task N ended exit_code={}", "0", "0", "255"),
    ("10:00:N task N ended rc={}", "-1", "2", "0"),
    ("10:00:N ERROR task N failed: {}: N", "a.IOException", "a.IOException", "a.SQLException"),
    ("10:00:N ERROR task N raised {}(N)", "KeyError", "KeyError", "ReadTimeout"),
    (r'{{"msg":"failed","stack":"Trace\n at {}: N"}}',
     r"one\nKeyError", r"two words\nKeyError", r"one\nOSError"),
    ("10:00:N replica N {}", "up=true full=false", "up=true full=false", "up=false full=true"),
    ('{{"n":N,"agent":{{"status":"{}"}}}}', "ok", "ok", "failed"),
    ('{{"n":N,"user":{{"verified":{}}}}}', "true", "true", "false"),
    ('10:00:N verb="GET" URI="/healthz" resp={}', "200", "204", "503"),
    ('{{"n":N,"ok":{}}}', "true", "true", "false"),
    ("10:00:N query returned {} in N ms", "200 rows", "503 rows", "503"),
]  # fmt: skip


def changed(pattern, value, rng):
    return re.sub(r"N(?![A-Z])", lambda _: str(rng.randrange(1000)), pattern).format(value)


TRACES = {
    "java": [
        "{0}: no answer",
        "\tat com.shop.Cart.{1}(Cart.java:41)",
        "Caused by: java.io.IOException: closed",
        "\tat java.base/java.lang.Thread.run(Thread.java:833) ~[na:na]",
        "\t... 12 more",
    ],
    "java's cause": [
        "",
        "java.lang.RuntimeException: wrapped",
        "\tat com.shop.Cart.{1}(Cart.java:41)",
        "Caused by: {0}",
        "\t... 3 common frames omitted",
        "",
    ],
    "python": [
        "Traceback (most recent call last):",
        '  File "/srv/cart.py", line 9, in {1}',
        "    return {1}(error, True)",
        "           ^^^^^^^^",
        "shop.models.Missing: no such cart",
        "",
        "During handling of the above exception, another exception occurred:",
        "",
        "Traceback (most recent call last):",
        '  File "/srv/views.py", line 3, in show',
        "{0}: '{1}'",
    ],
    "node": ["{0}: cannot read {1}", "    at {1} (/srv/a.js:1:2) {{", "  errno: -2", "}}"],
    "go": [
        "{0}",
        "",
        "goroutine 1 [running]:",
        "main.(*Cart).{1}(0xc000010000, {{0x4b, 0x2}})",
        "\t/srv/cart.go:12 +0x1d",
        "created by net/http.(*Server).Serve in goroutine 1",
        "\t/go/src/net/http/server.go:3086 +0x5cb",
    ],
}


def entry(language, exception, function="save"):
    trace = [line.format(exception, function) for line in TRACES[language]]
    return [f"2026-03-04 10:00:07 ERROR could not save cart {len(function)}", *trace]
