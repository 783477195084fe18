import time

from tests.support.loopback import make_handler


def test_interim_responses_are_skipped(site):
    def add_interim_responses(body):
        def send_responses(handler):
            handler.wfile.write(b"HTTP/1.1 102 Processing\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n")
            time.sleep(0.05)  # A client that stops at the 103 would send its next request on this connection.
            make_handler(body)(handler)

        return send_responses

    site.routes["/robots.txt"] = add_interim_responses("User-agent: *\nDisallow: /band/cedar")
    site.routes["/band/amber"] = add_interim_responses("amber")
    site.fetch()
    assert site.read_archive() == {"/band/amber": "amber", "/band/brisk": "brisk"}
