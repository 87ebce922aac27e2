import pytest

from squad_fleet.github import attachments
from squad_fleet.testing.server import HttpResponse, LoopbackServer

PNG = b"\x89PNG\r\n\x1a\n" + b"pixels"
JPEG = b"\xff\xd8\xff" + b"pixels"


def show(issue, *urls):
    issue.edit(body="\n\n".join(f"![screenshot]({url})" for url in urls))


def test_images_of_a_private_repository_arrive_with_their_real_type(
    client, clock, repo, app_issue, issue_ref
):
    repo.private = True
    show(app_issue, repo.attach(PNG, "image/png"), repo.attach(JPEG, "image/png"))
    for _ in range(2):
        found = attachments.fetch_attachments(client, issue_ref)
        assert [(image.media_type, image.data) for image in found.images] == [
            ("image/png", PNG),
            ("image/jpeg", JPEG),
        ]
        clock.sleep(600)


def test_an_unusable_image_is_skipped_with_a_note(fake_github, client, repo, app_issue, issue_ref):
    huge = repo.attach(PNG + bytes(attachments.MAX_IMAGE_BYTES), "image/png")
    missing = f"{fake_github.url}/user-attachments/assets/0"
    show(
        app_issue, huge, repo.attach(b"<svg/>", "image/png"), missing, repo.attach(PNG, "image/png")
    )
    found = attachments.fetch_attachments(client, issue_ref)
    assert [image.data for image in found.images] == [PNG]
    assert found.notes == [
        "Image 1 was skipped: it is larger than 3.75 MB.",
        "Image 2 was skipped: it is not a PNG, JPEG, GIF or WebP image.",
        "Image 3 was skipped: GitHub answered 404.",
    ]


def test_an_image_on_another_server_is_never_fetched(client, app_issue, issue_ref):
    seen = []
    with LoopbackServer(lambda request: seen.append(request) or HttpResponse(200, PNG)) as other:
        show(app_issue, f"{other.url}/user-attachments/assets/1")
        found = attachments.fetch_attachments(client, issue_ref)
    assert (seen, found.images) == ([], [])
    assert "not an attachment on GitHub" in found.notes[0]


@pytest.mark.parametrize(
    ("url", "server", "allowed"),
    [
        ("https://private-user-images.githubusercontent.com/1?jwt=x", "https://github.com", True),
        ("https://github.com/user-attachments/assets/1", "https://github.com", True),
        ("https://media.git.example/user/1", "https://git.example", True),
        ("https://user-images.githubusercontent.com/1", "https://git.example", False),
        ("http://user-images.githubusercontent.com/1", "https://github.com", False),
        ("https://user-images.githubusercontent.com.example/1", "https://github.com", False),
        ("https://github.com@other.example/user-attachments/1", "https://github.com", False),
        ("https://github.com/user-attachments/../acme/app", "https://github.com", False),
        ("https://[broken", "https://github.com", False),
    ],
)
def test_attachment_hosts_are_derived_from_the_server(url, server, allowed):
    assert attachments.is_attachment(url, server) is allowed
