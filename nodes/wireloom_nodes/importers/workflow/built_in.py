"""Functions that the original program has built in, so that configs name them without source."""

from typing import NamedTuple

STAND_INS = {
    "emit_part_by_index_offset": '''
def emit_part_by_index_offset(parts, index: int, offset: int, out_of_range_part):
    """The item that lies `offset` places on, or a substitute past the end."""
    place = index + offset
    return parts[place] if place < len(parts) else out_of_range_part
''',
    "extract_json_trim": '''
def extract_json_trim(data, trim):
    """Passes the data on. The original ignores `trim` too."""
    return data
''',
    "debug_print": '''
def debug_print(input):
    """Shows a value in the node's log."""
    print(input)
    return ""
''',
    "build_url_request": '''
def build_url_request(protocol: str, host: str, endpoint: str, request: str):
    """An address that ends in the encoded request."""
    return "".join([protocol, "://", host, "/", endpoint, urllib.parse.quote_plus(request)])
''',
    "build_google_url_header_request": '''
def build_google_url_header_request(request: str, api_key: str, cx: str, output, **filters):
    """The address and headers for a call of Google's Custom Search API."""
    query = {"q": request, "cx": cx} | {name: one for name, one in filters.items() if one}
    address = "https://www.googleapis.com/customsearch/v1?" + urllib.parse.urlencode(query)
    headers = json.dumps({"Accept": "application/json", "X-Goog-Api-Key": api_key})
    return {"url": address, "headers": headers}, {"status": {"value": 0}}
''',
}

SPREADS_JSON = "extract_json"
"""The program's own version of this wins over a config's, and sets a variable for each key."""


class Hosted(NamedTuple):
    """A call of a hosted model, by the names of its parameters."""

    name: str
    address: str
    prompt: str
    model: str
    key: str
    usual_variable: str


HOSTED = {
    "groq_text_completion": Hosted(
        "groq", "https://api.groq.com/openai/v1",
        "groq_request", "groq_model", "groq_api_key", "GROQ_API_KEY",
    ),
    "chatgpt_text_completion": Hosted(
        "openai", "https://api.openai.com/v1",
        "chatgpt_request", "chatgpt_model", "openai_api_key", "OPENAI_API_KEY",
    ),
}  # fmt: skip
