"""The JSON and XML that wrap E-utilities' results. XML is built as text, as some replies run to megabytes."""

from html import escape

from biorelay_simulator.source import XML, Rejection, Reply, Request, json_reply

MAX_JSON_BYTES = 10 * 2**20


def require_json(request: Request) -> None:
    if request.text("retmode") != "json":
        raise Rejection(400, "The simulator imitates this utility only with retmode=json")


def json_result(utility: str, **fields: object) -> Reply:
    reply = json_reply({"header": {"type": utility, "version": "0.3"}, **fields})
    if len(reply.body) <= MAX_JSON_BYTES:
        return reply
    refusal = f"Input XML size is {len(reply.body)} bytes, and cannot be transformed to JSON. the max size is 10MB"
    return json_reply({"eutilsresult": {"ERROR": refusal}})


def xml_result(root: str, public_id: str, dtd: str, content: str) -> Reply:
    prolog = f'<?xml version="1.0" ?>\n<!DOCTYPE {root} PUBLIC "{public_id}" "{dtd}">\n'
    return Reply(f"{prolog}<{root}>\n{content}</{root}>\n".encode(), XML)


def element(path: str, *children: str, **attributes: str) -> str:
    """The children inside each tag of a path such as "a/b", or "" without children. The last tag has the attributes."""
    content = "".join(children)
    if not content:
        return ""
    settings = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items() if value)
    for tag in reversed(path.split("/")):
        content, settings = f"<{tag}{settings}>{content}</{tag}>", ""
    return content


def leaf(path: str, text: object, **attributes: str) -> str:
    return element(path, escape(str(text), quote=False), **attributes)
