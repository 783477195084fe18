"""Review and correction in a browser, on the store of a real run."""

import shutil

import pytest
from playwright.sync_api import expect

import struclick
from struclick_shared.storage.store import Store
from tests.support.commands import read_export
from tests.support.published import get_item_names, start_server

TOKEN = "example-token-0123456789"
ENTITY_PATH = "/entity?topic=band:songs&entity=Velvet+Harbor"


@pytest.fixture(scope="module")
def store(music_store, tmp_path_factory):
    return Store(shutil.copytree(music_store.location, tmp_path_factory.mktemp("admin") / "store"))


@pytest.fixture(scope="module")
def base_url(store):
    with start_server(store, "--admin", token=TOKEN) as url:
        yield url


@pytest.fixture
def admin(tab, base_url, store):
    """A signed-in page on an answer's review page. The test must undo its corrections."""
    before = read_export(store)
    tab.goto(base_url + ENTITY_PATH)
    tab.get_by_role("link", name="Sign in").first.click()
    tab.get_by_label("Token").fill(TOKEN)
    tab.get_by_role("button", name="Sign in").click()
    expect(tab.locator("h1")).to_have_text("Velvet Harbor songs")
    yield tab
    assert read_export(store) == before
    assert not store.list_names("corrections")


def list_songs(store):
    return get_item_names(struclick.ask("Velvet Harbor songs", store=store))


def click_button(scope, name):
    with getattr(scope, "page", scope).expect_navigation():
        scope.get_by_role("button", name=name).first.click()


@pytest.mark.parametrize("entity", ["Velvet Harbor", "Cobalt Picnic"])
def test_item_leads_to_its_own_saved_page(tab, base_url, store, entity):
    item = struclick.ask(f"{entity} songs", store=store).items[2]
    tab.goto(f"{base_url}/?q={entity}+songs")
    for index in range(len(item.sources)):
        tab.get_by_role("link", name=f"Show {item.name} on the saved page").nth(index).click()
        expect(tab.locator("article")).to_contain_text(entity, ignore_case=True)
        expect(tab.locator("article .target")).to_contain_text(item.name, ignore_case=True)
        expect(tab.locator("article .target")).to_be_in_viewport()
        expect(tab.locator("article")).to_contain_text("░")
        tab.go_back()


def test_token_shows_the_saved_page_unredacted_until_sign_out(admin):
    admin.get_by_role("link", name="Saved page: ").first.click()
    expect(admin.locator("article")).not_to_contain_text("░")
    saved_url = admin.url
    click_button(admin, "Sign out")
    admin.goto(saved_url)
    expect(admin.locator("article")).to_contain_text("░")


def test_item_is_blocked_and_restored(admin, store):
    admin.get_by_label("Edit Sunday Canyon").click()
    click_button(admin, "Block in this answer")
    expect(admin.get_by_role("status")).to_contain_text("Blocked")
    assert "Sunday Canyon" not in list_songs(store)
    click_button(admin, "Undo: Blocked")


def test_item_is_added_fixed_and_restored_at_phone_width(admin, store):
    admin.set_viewport_size({"width": 340, "height": 700})
    form = admin.get_by_role("region", name="Add an item")
    form.get_by_label("Name or value").fill("<b>Encore</b>")
    click_button(form, "Add")
    admin.get_by_label("Edit Sunday Canyon").click()
    assert admin.evaluate("document.documentElement.scrollWidth") <= 340
    admin.locator("details[open]").get_by_label("Name or value").fill("Monday Canyon")
    click_button(admin, "Save")
    assert {"<b>Encore</b>", "Monday Canyon", "Sunday Canyon"} & set(list_songs(store)) == {
        "<b>Encore</b>",
        "Monday Canyon",
    }
    expect(admin.locator(".items .name").last).to_have_text("<b>Encore</b>")
    click_button(admin, "Undo: Added")
    click_button(admin, "Undo: Replaced")


def test_wrapper_is_rejected_and_topic_withdrawn_and_both_restored(admin, store):
    wrapper_id = struclick.ask("Velvet Harbor songs", store=store).sources[0].wrapper
    click_button(admin, "Reject this wrapper")
    assert wrapper_id not in [record.id for record in struclick.wrappers(store=store)]
    admin.get_by_role("link", name="band:songs").click()
    click_button(admin, "Undo the rejection")
    click_button(admin, "Withdraw this topic")
    with pytest.raises(struclick.NoAnswer):
        list_songs(store)
    click_button(admin, "Undo: Withdrew band:songs")


def test_reverse_answer_leads_to_the_item_on_the_saved_page(tab, base_url):
    tab.goto(f"{base_url}/?q=bands+with+Sunday+Canyon")
    expect(tab.locator("h1")).to_have_text("Sunday Canyon")
    tab.get_by_role("link", name="Show Velvet Harbor on the saved page").first.click()
    expect(tab.locator("article .target")).to_have_text("Sunday Canyon", ignore_case=True)


def test_selected_element_is_previewed_before_it_is_saved(admin, store):
    album = struclick.ask("Velvet Harbor albums", store=store).items[0].name
    admin.get_by_role("link", name="Saved page: www.tunes.example").click()
    admin.get_by_role("link", name="Select an example").click()
    click_button(admin, album)
    expect(admin.locator(".preview li").first.locator(".added").first).to_be_visible()
    expect(admin.locator(".preview li").first.locator(".removed").first).to_be_visible()
    assert admin.locator(".preview li").count() > 10
    assert not struclick.corrections(store=store).examples
    click_button(admin, "Save the example")
    assert [example.name for example in struclick.corrections(store=store).examples] == [album]
    click_button(admin, "Undo: Selected")
