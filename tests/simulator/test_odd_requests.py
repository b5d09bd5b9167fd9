from hypothesis import given, settings
from hypothesis import strategies as st

from biorelay_simulator.source import Request
from biorelay_simulator.sources import SOURCES

PIECES = [*'()"[]*:\\,-./ 019%\r²é', " AND ", " OR ", "NOT ", "TP53", "SIM1", "[sym]", "gene:", "C", "9606"]
# Each path, with the parameters that carry a caller's text there.
ENDPOINTS = {
    "/rest/pug/compound/name/cids/JSON": "name",
    "/rest/pug/compound/cid/synonyms/JSON": "cid",
    "/rest/pug/compound/fastsimilarity_2d/smiles/cids/JSON": "smiles",
    "/rest/pug/compound/fastformula/{}/cids/JSON": "",
    "/rest/autocomplete/compound/{}/json": "",
    "/api/json/network": "identifiers",
    "/api/json/enrichment": "identifiers",
    "/entrez/eutils/esearch.fcgi": "term",
    "/entrez/eutils/esummary.fcgi": "id",
    "/entrez/eutils/efetch.fcgi": "id",
    "/uniprotkb/search": "query",
    "/uniprotkb/{}": "",
    "/search/{}": "",
    "/fetch/symbol/{}": "",
    "/api/v4/graphql": "query",
    "/api/v2/studies": "query.cond filter.advanced",
    "/api/v2/studies/{}": "",
    "/ContentService/search/query": "query",
    "/ContentService/data/participants/{}": "",
    "/chembl/api/data/molecule/search.json": "q",
    "/chembl/api/data/activity.json": "pchembl_value__gte standard_type__in",
}


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), st.sampled_from(["gene", "pubmed"]))
def test_any_text_gets_an_answer_or_a_client_error(text, database):
    for path, names in ENDPOINTS.items():
        params = {"db": [database], "retmode": ["json"]} | {name: [text] for name in names.split()}
        [source] = [source for source in SOURCES if path.startswith(source.prefixes)]
        # PubChem blames itself for a malformed structure in its fast searches.
        expected = (200, 400, 404, 500) if "/compound/fast" in path else (200, 400, 404)
        assert source.reply(Request("GET", path.format(text), params, {})).status in expected
