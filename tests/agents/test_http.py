import logging

import httpx
import pytest

from exf_weixin.base.net import http_client

pytestmark = pytest.mark.anyio


async def test_the_client_keeps_no_cookie_and_logs_no_url(model, caplog):
    caplog.set_level(logging.INFO)
    async with http_client() as http:
        request = (await http.get(f"{model.base_url}/models?key=s3cret")).request
        http.cookies.extract_cookies(httpx.Response(200, headers={"Set-Cookie": "a=b"}, request=request))
        assert not http.cookies and "s3cret" not in caplog.text
