"""The real yt-dlp against a server on loopback."""

import json

import pytest
from loopback import serving
from signals import encode, strongest_hz, tone
from yt_dlp import YoutubeDL
from yt_dlp.extractor.common import InfoExtractor
from yt_dlp.extractor.generic import GenericIE

from memorability.audio.decode import decode
from memorability.audio.format import RATE
from memorability.errors import AssetError
from memorability.study import youtube

HINT = "Use --cookies-from-browser or --cookies for the authentication."


class WatchPageIE(InfoExtractor):
    """Stands in for YouTube's extractor, and reports a refusal through the same call."""

    _VALID_URL = r"http://127\.0\.0\.1:\d+/watch/(?P<id>[\w-]+)"

    def _real_extract(self, url):
        video = self._match_id(url)
        page = self._download_json(url, video)
        if "reason" in page:
            self.raise_no_formats(page["reason"], expected=True)
        return {"id": video, "title": video} | page


@pytest.fixture(scope="module")
def media(tmp_path_factory):
    folder = tmp_path_factory.mktemp("media")
    return {
        suffix: encode(folder / f"a.{suffix}", tone(440, 4, rate=48_000), codec).read_bytes()
        for suffix, codec in {"m4a": "aac", "webm": "libopus"}.items()
    }


@pytest.fixture
def site(monkeypatch, tmp_path):
    def add_extractors(downloader):
        downloader.add_info_extractor(WatchPageIE())
        downloader.add_info_extractor(GenericIE())

    monkeypatch.setattr(YoutubeDL, "add_default_info_extractors", add_extractors)
    monkeypatch.setattr(youtube, "FIRST_PAUSE_S", 0)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("PATH", "")  # no ffmpeg program
    with serving() as site:
        yield site


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "50% of downloads"


@pytest.fixture
def download(folder):
    return lambda urls, cookies=None: youtube.download_all(urls, folder, cookies=cookies)


@pytest.fixture
def watch(site, media):
    """Publish a video's page, whose audio is at /<name>.webm."""

    def publish(name, **page):
        audio = {"url": site.add(f"/{name}.webm", media["webm"]), "ext": "webm", "vcodec": "none"}
        return site.add(f"/watch/{name}", json.dumps({"formats": [audio]} | page).encode())

    return publish


def resumed_at(site):
    return int(site.requests[-1][1]["Range"].removeprefix("bytes=").removesuffix("-"))


def test_m4a_and_webm_arrive_whole_and_only_once(site, media, download):
    urls = {suffix: site.add(f"/-song.{suffix}", body) for suffix, body in media.items()}
    files, gone = download(urls.values())
    assert gone == {}
    for suffix, url in urls.items():
        assert files[url].read_bytes() == media[suffix]
        assert strongest_hz(decode(files[url], rate=RATE)) == pytest.approx(440, abs=1)
    site.requests.clear()
    assert download(urls.values()) == (files, {})
    assert site.requests == []


def test_a_repeated_address_is_fetched_once_and_audio_is_preferred(site, media, watch, download):
    formats = [
        {"url": site.add("/a.m4a", media["m4a"]), "ext": "m4a", "vcodec": "none"},
        {"url": site.url("/film.mp4"), "ext": "mp4", "vcodec": "h264", "acodec": "aac"},
    ]
    url = watch("a", formats=formats)
    assert list(download([url, url])[0]) == [url]
    assert [path for path, _ in site.requests] == ["/watch/a", "/a.m4a"]


def test_no_addresses_touch_nothing(download, folder):
    assert download([]) == ({}, {})
    assert not folder.exists()


def test_faults_are_retried_from_where_the_transfer_broke(site, media, watch, download):
    url = watch("a")
    site.faults |= {"/watch/a": [503], "/a.webm": [403, 500, "break"]}
    assert download([url])[0][url].read_bytes() == media["webm"]
    assert resumed_at(site) > len(media["webm"]) // 4


def test_the_next_run_resumes_a_partial_file(site, media, watch, download):
    url = watch("a")
    site.faults["/a.webm"] = ["break", *[503] * 100]
    with pytest.raises(AssetError, match="503"):
        download([url])
    site.faults.clear()
    assert download([url])[0][url].read_bytes() == media["webm"]
    assert resumed_at(site) > len(media["webm"]) // 4


@pytest.mark.parametrize(
    ("page", "reason"),
    [
        ({"reason": f"Private video. Sign in if you've been granted access. {HINT}"}, "Private"),
        ({"reason": "Video unavailable. This video has been removed by the uploader"}, "removed"),
        ({"reason": f"Sign in to confirm your age. {HINT}"}, "audio.cookies"),
        ({"reason": f"Please sign in. {HINT}"}, "needs a login"),
        ({"reason": "A reason that nobody has seen before"}, "nobody has seen"),
        ({"live_status": "is_live"}, "live stream"),
        ({"duration": 10 * 3600}, "3 hours"),
    ],
)
def test_an_unusable_video_is_listed_and_the_others_are_kept(watch, download, page, reason):
    urls = [watch("a"), watch("b", **page), watch("c")]
    files, gone = download(urls)
    assert list(files) == [urls[0], urls[2]]
    assert list(gone) == [urls[1]]
    assert reason in gone[urls[1]]
    assert "--cookies" not in gone[urls[1]]


def test_one_file_behind_a_login_is_missing_alone_on_every_run(site, watch, download):
    urls = [site.add("/a.m4a", 401), watch("b")]
    for _ in range(2):
        files, gone = download(urls)
        assert list(files) == urls[1:] and "needs a login" in gone[urls[0]]


def test_a_missing_page_is_gone_until_it_comes_back(site, media, download):
    url = site.url("/a.m4a")
    assert "404" in download([url])[1][url]
    site.add("/a.m4a", media["m4a"])
    assert list(download([url])[0]) == [url]


def test_a_playlist_is_not_followed(site, download):
    items = "".join(f"<item><link>{site.url(f'/{name}.m4a')}</link></item>" for name in "ab")
    url = site.add("/list.xml", f"<rss><channel>{items}</channel></rss>".encode())
    assert "playlist" in download([url])[1][url]
    assert {path for path, _ in site.requests} == {"/list.xml"}


def test_a_file_past_the_limit_is_dropped(watch, download, folder, monkeypatch):
    monkeypatch.setattr(youtube, "MAX_BYTES", 5000)
    url = watch("a")
    assert "larger than the limit" in download([url])[1][url]
    assert list(folder.rglob("*.webm*")) == []


@pytest.mark.parametrize(
    "answer",
    [
        f"Sign in to confirm you\u2019re not a bot. {HINT}",
        "Video unavailable. This content isn't available, try again later.",
        "Video unavailable. YouTube is requiring a captcha challenge before playback",
        "Video unavailable. This content isn\u2019t available.",
        429,
    ],
)
def test_a_sign_in_check_stops_at_once(site, watch, download, answer):
    urls = [
        site.add(f"/watch/{name}", answer) if answer == 429 else watch(name, reason=answer)
        for name in "abc"
    ]
    with pytest.raises(AssetError, match=r"audio\.cookies in params\.yaml"):
        download(urls)
    assert len(site.requests) == 1


@pytest.mark.parametrize("words", ["Not today", "Please sign in"])
def test_a_block_in_other_words_stops_the_run(site, watch, download, words):
    urls = [watch(name, reason=words) for name in "abcdefgh"]
    with pytest.raises(AssetError, match="refuses other videos too"):
        download(urls)
    assert len(site.requests) == youtube.REFUSALS_WITH_NO_SUCCESS
    download([watch("a")])
    watch("a", reason="Not today")
    with pytest.raises(AssetError, match=r"watch/b: .*refuses other videos too"):
        download(urls)


def test_many_gone_videos_are_no_block_while_another_is_served(watch, download):
    urls = [watch("a"), *(watch(name, reason="Video unavailable") for name in "bcdefgh")]
    for _ in range(2):
        assert list(download(urls)[1]) == urls[1:]


def test_videos_are_asked_for_with_pauses_between_them(site, watch, download, monkeypatch):
    pauses = []
    monkeypatch.setitem(youtube.PAUSES_S, f"127.0.0.1:{site.server_port}", 10)
    monkeypatch.setattr("time.sleep", pauses.append)
    download([watch(name) for name in "abc"])
    assert sum(pauses) == 20


@pytest.mark.parametrize("fault", [{"/watch/a": [503] * 9}, {"/a.webm": [404] * 9}])
def test_a_server_fault_is_not_gone_and_the_others_are_kept(site, watch, download, fault):
    urls = [watch("a"), watch("b")]
    site.faults |= fault
    with pytest.raises(AssetError, match="watch/a"):
        download(urls)
    site.requests.clear()
    assert list(download(urls[1:])[0]) == urls[1:]
    assert site.requests == []


def test_no_connection_stops_after_a_few_videos(site, download):
    site.shutdown()
    site.server_close()
    with pytest.raises(AssetError, match="Check the connection") as stopped:
        download([site.url(f"/watch/{number}") for number in range(12)])
    assert str(stopped.value).count("/watch/") == youtube.FAILURES_IN_A_ROW


def test_cookies_are_sent_and_their_file_is_left_alone(site, watch, download, tmp_path):
    content = b"# Netscape HTTP Cookie File\r\n127.0.0.1\tFALSE\t/\tFALSE\t0\tlogin\tyes\r\n"
    cookies = tmp_path / "cookies.txt"
    cookies.write_bytes(content)
    download([watch("a")], cookies)
    assert site.requests[0][1]["Cookie"] == "login=yes"
    assert cookies.read_bytes() == content


@pytest.mark.parametrize("content", [None, b'[{"name": "login"}]', b"\xff\xfe"])
def test_a_bad_cookie_file_is_named(site, watch, download, tmp_path, content):
    if content:
        (tmp_path / "cookies.txt").write_bytes(content)
    with pytest.raises(AssetError, match=r"cookies\.txt is missing or is no cookie file"):
        download([watch("a")], tmp_path / "cookies.txt")
    assert site.requests == []
