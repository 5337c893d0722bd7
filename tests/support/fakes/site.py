"""A web site, or any server whose answers are known ahead."""

from tests.support.fakes.server import FakeServer, Request, Response


class Site(FakeServer):
    content_type = "text/html; charset=utf-8"

    def __init__(self) -> None:
        super().__init__()
        self.pages: dict[str, str | Response] = {}
        self.visits: list[Request] = []

    def route(self, request: Request) -> Response:
        self.visits.append(request)
        page = self.pages.get(request.path, Response(b"", 404))
        return Response(page.encode()) if isinstance(page, str) else page
