import hashlib


def test_an_unchanged_answer_is_free_only_for_the_same_token(fake_github, repo, http_client):
    token = fake_github.workflow_token(repo)
    condition = {"If-None-Match": http_client(token).get("issues").headers["etag"]}
    assert http_client(token).get("issues", headers=condition).status_code == 304
    assert fake_github.limits.remaining(token) == 999
    assert (
        http_client(fake_github.workflow_token(repo)).get("issues", headers=condition).status_code
        == 200
    )
    assert fake_github.limits.remaining(token) == 998


def test_an_etag_is_the_hash_of_media_type_authorization_and_body(bot):
    etag = hashlib.sha256(f"*/*:{bot.headers['authorization']}:[]".encode()).hexdigest()
    assert bot.get("issues", headers={"If-None-Match": f'"{etag}"'}).status_code == 304


def test_the_primary_limit_holds_until_its_reset(fake_github, repo, http_client, clock):
    fake_github.limits.set_remaining(token := fake_github.personal_token(), 1)
    api = http_client(token)
    assert api.get("issues").status_code == 200
    refused = api.get("issues")
    assert (refused.status_code, refused.headers["x-ratelimit-remaining"]) == (403, "0")
    assert (
        api.get(f"{fake_github.api_url}/rate_limit").json()["resources"]["core"]["remaining"] == 0
    )
    clock.sleep(int(refused.headers["x-ratelimit-reset"]) - clock.now().timestamp())
    assert api.get("issues").status_code == 200


def test_more_than_eighty_writes_in_a_minute_meet_the_secondary_limit(repo, bot, clock):
    *_, refused = [bot.post("issues", json={"title": "Bug"}) for _ in range(81)]
    assert (refused.status_code, len(repo.issues)) == (403, 80)
    clock.sleep(int(refused.headers["retry-after"]))
    assert bot.post("issues", json={"title": "Bug"}).status_code == 201
