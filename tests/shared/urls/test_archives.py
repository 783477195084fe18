from struclick_shared.urls.archives import make_capture_key


def test_only_a_full_timestamp_identifies_a_capture_of_the_original_page():
    original = "https://example.org/a"
    assert make_capture_key(f"https://archive.example/web/20260301120000/{original}") == make_capture_key(original)
    assert make_capture_key(f"https://archive.example/web/20260301/{original}").startswith("archive.example/")
