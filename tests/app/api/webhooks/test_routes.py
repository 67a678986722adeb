from tests.network import Receiver
from tests.servers import until
from tests.service import small_log


def test_a_job_takes_a_webhook_that_is_called_when_it_ends(guarded):
    def start(url):
        return user.post("/v1/generate", files={"file": small_log()}, data={"webhook": url})

    user = guarded.client(guarded.add_key("hooked"))
    with Receiver() as receiver:
        refusal = start(f"http://localhost:{receiver.server_port}")  # the operator named only its address
        assert (refusal.status_code, refusal.json()["field"]) == (422, "webhook")
        links = start(f"http://{receiver.host}/ended").json()["links"]
        assert user.get(links["self"] + "/webhook").json()["state"] == "waiting"
        user.post(links["cancel"])
        until(lambda: user.get(links["self"] + "/webhook").json()["state"] == "delivered")
    [call] = receiver.calls
    assert (call.event["type"], call.event["data"]["links"]["self"]) == ("job.cancelled", links["self"])
    assert call.is_signed_with(user.get("/v1/webhook-secret").json()["secret"])
