"""Documents made for tests, and a way to put one through a stage."""

import email.policy
import io
import tarfile
import zipfile
from email.message import EmailMessage

import docx
import openpyxl
import pptx
import pyarrow as pa
from fpdf import FPDF
from PIL import Image, ImageDraw, ImageFont

from repolake.catalog.document_schemas import ORIGINALS
from repolake.catalog.settings import Settings
from repolake.stages.extract.rows import by_path
from repolake.stages.extract.stage import extract_documents

KEY_BODY = "MIIEvQ" + "Ab3d" * 14
KEY = f"-----BEGIN PRIVATE KEY-----\n{KEY_BODY}\n{KEY_BODY}\n-----END PRIVATE KEY-----\n"


def read(suffix, data, stage=extract_documents, **settings):
    """The row of the documents table, with `texts` and `parts` for its pages and `text` for all of it."""
    extracts = stage(pa.table([["id"], [suffix], [data]], schema=ORIGINALS), Settings(**settings))
    documents, pages = by_path(["name"], ["repo"], extracts)
    texts = pages["text"].to_pylist()
    return documents.to_pylist()[0] | {"texts": texts, "parts": pages["part"].to_pylist(), "text": "\n".join(texts)}


def saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def picture(text, size=(420, 140), mode="RGB", paper="white", ink="black", top=20):
    image = Image.new(mode, size, paper)
    ImageDraw.Draw(image).multiline_text((20, top), text, fill=ink, font=ImageFont.load_default(32), spacing=16)
    return image


def png(image):
    return saved(lambda buffer: image.save(buffer, "PNG"))


def pdf(*pages, password=None, stamp=None):
    """A page is text, an image, or None for a blank one."""
    document = FPDF()
    document.set_font("helvetica")
    if password:
        document.set_encryption(owner_password="owner", user_password=password)
    for page in pages:
        if isinstance(page, Image.Image):
            document.add_page(format=(210, 210 * page.height / page.width))
            document.image(page, 0, 0, 210)
        else:
            document.add_page()
        if isinstance(page, str):
            document.multi_cell(0, 8, page)
        if stamp:
            document.text(2, 5, stamp)
    return bytes(document.output())


def word(*pages):
    document = docx.Document()
    for number, page in enumerate(pages):
        if number:
            document.add_page_break()
        if isinstance(page, str):
            document.add_paragraph(page)
        else:
            document.add_picture(io.BytesIO(png(page)))
    return saved(document.save)


def slides(*titles, notes=None):
    presentation = pptx.Presentation()
    for title in titles:
        slide = presentation.slides.add_slide(presentation.slide_layouts[5])
        slide.shapes.title.text = title
    if notes:
        slide.notes_slide.notes_text_frame.text = notes
    return saved(presentation.save)


def workbook(**sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


def mail(body, attachments=()):
    message = EmailMessage()
    message["Subject"] = "Minutes"
    message.set_content(body)
    for name, content in dict(attachments).items():
        if name.endswith(".eml"):
            message.add_attachment(email.message_from_bytes(content, policy=email.policy.default))
        else:
            message.add_attachment(_bytes(content), maintype="application", subtype="octet-stream", filename=name)
    return bytes(message)


def zipped(members):
    def save(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return saved(save)


def tarred(members, compression="gz"):
    def save(buffer):
        with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
            for name, content in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(_bytes(content))
                archive.addfile(member, io.BytesIO(_bytes(content)))

    return saved(save)


def _bytes(content):
    return content.encode() if isinstance(content, str) else content
