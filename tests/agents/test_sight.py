"""Pictures and scans, and the model that is given them."""

import base64
import io

import pytest
from fpdf import FPDF
from PIL import Image

from exf_weixin.agents.base import Turn
from exf_weixin.model import Exchange
from exf_weixin.model.documents import MAX_SCANNED_PAGES, Obstacle
from exf_weixin.phrases import about_documents, about_models
from tests.support.fakes.completions import Provider

pytestmark = pytest.mark.anyio

RED, BLUE = (255, 0, 0), (0, 0, 255)


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("DS_KEY", "sk-the-key")
    with Provider() as server:
        yield server


@pytest.fixture
def picture(tmp_path):
    (path := tmp_path / "a.gif").write_bytes(b"GIF89a")
    return path


def pdf_of(path, *pages):
    """A page is a text, or the colour of a picture that fills it."""
    pdf = FPDF()
    pdf.set_font("helvetica")
    for page in pages:
        pdf.add_page()
        if isinstance(page, str):
            pdf.multi_cell(0, 5, page)
        else:
            pdf.image(Image.new("RGB", (60, 85), page), 0, 0, 210, 297)
    path.write_bytes(pdf.output())
    return path


def colours_sent(provider):
    urls = [part["image_url"]["url"] for part in provider.request.json["messages"][1]["content"][:-1]]
    pages = [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for url in urls]
    assert all(abs(page.height - 1600) < 3 for page in pages)
    return [page.convert("RGB").getpixel((500, 500)) for page in pages]


@pytest.mark.parametrize(
    ("name", "model", "listed", "seeing"),
    [
        ("deepseek", "deepseek-flash", [], "deepseek-flash"),
        ("deepseek", "deepseek-v4-pro", ["deepseek-v4-pro", "deepseek-flash"], "deepseek-flash"),
        ("qwen", "qwen-plus", ["qwen-vl-ocr", "qwen3.7-max", "qwen3-vl-plus", "qwen3.8-flash"], "qwen3.8-flash"),
        ("zhipu", "glm-5.3", ["glm-5.3", "glm-4.7-flash"], "glm-5.3-flash"),
        ("kimi", "new", [{"id": "new", "supports_image_in": True}, "kimi-k3"], "new"),
        (None, "m", ["m", {"id": "eyes", "architecture": {"input_modalities": ["image"]}}], "eyes"),
    ],
)
async def test_a_picture_goes_to_a_model_that_sees_and_another_is_named(provider, picture, name, model, listed, seeing):
    provider.models = listed
    for turn in (Turn("look", files=[picture]), Turn("and?", history=[Exchange("look", "ok", files=(str(picture),))])):
        answer = await provider.run(turn, provider=name, model=model)
        assert provider.request.json["model"] == seeing and "image_url" in str(provider.request.json)
        assert answer.notes == (() if seeing == model else (about_models.seen_by_another(model, seeing),))
    await provider.run(provider=name, model=model)
    assert provider.request.json["model"] == model


async def test_pictures_can_be_turned_off(provider, picture):
    answer = await provider.run(Turn("look", files=[picture]), model="deepseek-flash", vision=False)
    assert provider.request is None and about_models.cannot_see("a.gif") in answer.notes


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a"])
async def test_a_scan_goes_as_its_pages_if_a_model_can_see(provider, tmp_path, name):
    turn = Turn("read", files=[pdf_of(tmp_path / name, RED, BLUE)])
    assert about_documents.cannot_read(name, Obstacle.SCANNED) in (await provider.run(turn)).notes
    answer = await provider.run(turn, model="deepseek-flash")
    assert (colours_sent(provider), answer.notes, provider.host.told) == ([RED, BLUE], (), [])


async def test_only_the_scanned_pages_of_a_text_go_as_pictures(provider, tmp_path):
    await provider.run(Turn("read", files=[pdf_of(tmp_path / "a.pdf", "The rent is due. " * 20, BLUE)]), vision=True)
    assert colours_sent(provider) == [BLUE] and provider.host.told == []
    assert "The rent is due" in str(provider.request.json) and "a.pdf 的第 2 页" in str(provider.request.json)


async def test_the_pages_that_a_long_scan_loses_are_counted(provider, tmp_path):
    turn = Turn("read", files=[pdf_of(tmp_path / "a.pdf", *[RED] * (count := MAX_SCANNED_PAGES + 2))])
    assert (await provider.run(turn, vision=True)).notes == (about_models.scan_cut("a.pdf", MAX_SCANNED_PAGES, count),)
    provider.room = len(str(provider.request.json["messages"])) * 0.7
    assert (await provider.run(turn, vision=True)).notes == (about_models.scan_cut("a.pdf", 10, count),)
