"""A PACS, over DICOMweb. No message holds a credential, or anything that the server said."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import requests
from dicomweb_client.web import DICOMwebClient
from pydicom import Dataset
from pydicom.errors import InvalidDicomError
from pydicom.pixels.utils import get_expected_length
from pydicom.uid import EnhancedMRImageStorage, MRImageStorage
from retrying import RetryError

from wetread.core.errors import InputError

USER, PASSWORD, TOKEN = (f"WETREAD_PACS_{part}" for part in ("USER", "PASSWORD", "TOKEN"))
PAGE, MAX_MATCHES = 100, 10_000
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_STUDY, _SERIES, _ACCESSION, _MODALITY, _COUNT = (
    "0020000D", "0020000E", "00080050", "00080060", "00201209",
)  # fmt: skip
_INSTANCE = "00080018"
_Match = dict[str, Any]
_UID = re.compile(r"[0-9]+(\.[0-9]+)+")


@dataclass(frozen=True)
class RemoteSeries:
    uid: str
    instances: int | None


def _field(match: _Match, tag: str) -> str:
    return str((match.get(tag, {}).get("Value") or [""])[0] or "").strip()


def _is_cut_short(data: Dataset) -> bool:
    """Whether pixels are missing. A reply of no stated length can break off without error."""
    if "BitsAllocated" not in data or "FloatPixelData" in data:
        return data.get("SOPClassUID") in (None, MRImageStorage, EnhancedMRImageStorage)
    needed = 1 if data.file_meta.TransferSyntaxUID.is_compressed else get_expected_length(data)
    return len(data.get("PixelData") or b"") < needed


def _checked(url: str) -> str:
    """Refuse an address that is malformed or may hold a secret, since messages repeat it."""
    if "@" in url or "?" in url or "#" in url:
        raise InputError(
            f"The PACS address must hold no credentials or query. Set {USER} and {PASSWORD}, "
            f"or {TOKEN}, instead."
        )
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise InputError(
            "The PACS address must be its DICOMweb root, as in https://HOST/dicom-web."
        )
    return url.rstrip("/")


def _with_token(request: requests.PreparedRequest) -> requests.PreparedRequest:
    request.headers["Authorization"] = f"Bearer {os.environ[TOKEN].strip()}"
    return request


def _session(url: str, allow_http: bool) -> requests.Session:
    parts = urlsplit(url)
    is_local = parts.hostname in _THIS_MACHINE
    if parts.scheme == "http" and not (is_local or allow_http):
        raise InputError(
            f"{url}: would carry patient data and credentials unencrypted. Use https, or "
            "--allow-http on a network that you trust."
        )
    session = requests.Session()
    session.max_redirects = 0  # patient data goes only where the user said
    session.trust_env = not (is_local and parts.scheme == "http")  # no proxy for this machine
    session.auth = requests.utils.get_netrc_auth(url)
    if token := os.environ.get(TOKEN, "").strip():
        if not (token.isascii() and token.isprintable()):
            raise InputError(f"{TOKEN} holds characters that no token has. Set it again.")
        session.auth = _with_token
    elif USER in os.environ:
        session.auth = requests.auth.HTTPBasicAuth(
            os.environ[USER].encode(), os.environ.get(PASSWORD, "").encode()
        )
    return session


def _cause(error: Exception, timeout: float) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        remedy = "Ask its administrator"
        if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            return (
                f"refused the credentials (HTTP {status}). Check {USER} and {PASSWORD}, or {TOKEN}"
            )
        if status == HTTPStatus.NOT_FOUND:
            remedy = "Check that the address is its DICOMweb root, such as /dicom-web"
        return f"answered with HTTP {status}. {remedy}"
    if isinstance(error, requests.exceptions.SSLError):
        return "has a certificate that is not trusted. Set REQUESTS_CA_BUNDLE to your site's"
    if isinstance(error, requests.Timeout) or "timed out" in str(error):
        return f"did not answer within {timeout:g} s. Try again, or raise --timeout"
    if isinstance(error, requests.TooManyRedirects):
        return "redirects elsewhere, which is not followed. Give the final address"
    if isinstance(error, RetryError):
        return "is busy. Try again later"
    if isinstance(error, requests.ConnectionError | requests.exceptions.ChunkedEncodingError):
        return "cannot be reached, or broke off. Check the address and the network"
    return "gave a reply that is not DICOMweb. Check the address"


class Pacs:
    def __init__(self, url: str, timeout: float, allow_http: bool = False) -> None:
        if not timeout > 0:
            raise InputError("--timeout must be a positive number of seconds.")
        self.url, self._timeout = _checked(url), timeout
        self._last_status = 0
        session = _session(self.url, allow_http)
        self._client = DICOMwebClient(
            self.url, session, timeout=timeout, callback=self._note, permissive_uid=True
        )
        self._client.set_http_retry_params(max_attempts=2, wait_exponential_multiplier=250)
        self._client.set_chunk_size(1 << 26)  # a chunked upload cannot be sent a second time

    def _note(self, response: requests.Response, **_: object) -> None:
        self._last_status = response.status_code

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (
            OSError,
            EOFError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            InvalidDicomError,
            RetryError,
        ) as error:
            raise InputError(f"{self.url}: {_cause(error, self._timeout)}.") from None

    def _all_pages(self, search: Callable[..., list[_Match]], tag: str) -> list[_Match]:
        """Ask until nothing new comes, since servers cap pages or ignore the offset."""
        matches: dict[str, _Match] = {}
        offset = 0
        while len(matches) <= MAX_MATCHES:
            page = search(limit=PAGE, offset=offset)
            new = {_field(m, tag): m for m in page if _field(m, tag) not in matches}
            if not all(_UID.fullmatch(uid) for uid in new):
                raise ValueError("not a UID")
            if not new:
                return list(matches.values())
            matches |= new
            offset += len(page)
        raise InputError(f"{self.url}: gives over {MAX_MATCHES:,} matches. Pull by --uid.")

    def find_study(self, accession: str | None, uid: str | None) -> str:
        """The UID of the one exact match. Servers may ignore filters or expand wildcards."""
        keyword, tag = ("StudyInstanceUID", _STUDY) if uid else ("AccessionNumber", _ACCESSION)
        wanted, what = (uid or accession or "").strip(), "UID" if uid else "accession number"
        if not wanted or set(wanted) & set("*?\\,") or (uid and not _UID.fullmatch(wanted)):
            raise InputError(f"That is no {what}. Give one in full, without wildcards.")
        with self._asking():
            search = partial(self._client.search_for_studies, search_filters={keyword: wanted})
            found = [m for m in self._all_pages(search, _STUDY) if _field(m, tag) == wanted]
        if not found:
            raise InputError(
                f"{self.url}: has no study with that {what}. Check it, leading zeros too."
            )
        if len(found) > 1:
            raise InputError(
                f"{self.url}: has {len(found)} studies with that {what}. Pull by --uid."
            )
        return _field(found[0], _STUDY)

    def mr_series(self, study: str) -> list[RemoteSeries]:
        with self._asking():
            search = partial(self._client.search_for_series, study)
            return [
                RemoteSeries(_field(m, _SERIES), int(_field(m, _COUNT) or 0) or None)
                for m in self._all_pages(search, _SERIES)
                if _field(m, _MODALITY) in ("MR", "")
            ]

    def instances(self, study: str, series: RemoteSeries) -> Iterator[Dataset]:
        """As stored, without transcoding. Raises if fewer come than the server announced."""
        seen: set[str] = set()
        with self._asking():
            as_stored = (("application/dicom", "*"),)
            for data in self._client.iter_series(study, series.uid, media_types=as_stored):
                if self._last_status == HTTPStatus.PARTIAL_CONTENT or _is_cut_short(data):
                    seen.clear()
                    break
                if data.StudyInstanceUID != study:
                    raise InputError(
                        f"{self.url}: sent another study's image. Tell its administrator."
                    )
                if data.SOPInstanceUID not in seen:
                    seen.add(data.SOPInstanceUID)
                    yield data
        if len(seen) < (series.instances or 1):
            raise InputError(f"{self.url}: sent only part of a series. Try again.")

    def _holds(self, data: Dataset) -> bool:
        search = partial(
            self._client.search_for_instances, data.StudyInstanceUID, data.SeriesInstanceUID
        )
        return data.SOPInstanceUID in [
            _field(m, _INSTANCE) for m in self._all_pages(search, _INSTANCE)
        ]

    def store(self, data: Dataset) -> None:
        """Store one object. On 202 (perhaps a warning) or 409 (perhaps a copy), look it up."""
        reply = Dataset()
        with self._asking():
            try:
                reply = self._client.store_instances([data], data.StudyInstanceUID)
            except requests.HTTPError:
                if self._last_status != HTTPStatus.CONFLICT:
                    raise
        is_accepted = self._last_status == HTTPStatus.OK or reply.get("ReferencedSOPSequence")
        if is_accepted and not reply.get("FailedSOPSequence"):
            return
        with suppress(InputError), self._asking():  # it may allow no search
            if self._holds(data):
                return
        raise InputError(
            f"{self.url}: did not store a {data.SOPClassUID.name} object. "
            "Ask its administrator to accept that class."
        )
