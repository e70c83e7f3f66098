"""Seeds on which the benchmark's page keeps even a person from a sure reward. They are passed over."""

import scripts
from hands import Hands
from sentences import Call


def is_flawed(hands: Hands, call: Call) -> bool:
    if call.form.script is scripts.choose_from_pie:
        # The slice that starts out selected is drawn anew under the pointer, so no click reaches it.
        return hands.page.locator("#wheelnav-divWheel-title-0").text_content() == call.arguments["label"]
    if call.form.script is scripts.forward_email:
        # The sender has several emails, and the sentence doesn't say which one is rewarded.
        return hands.find(".email-sender", str(call.arguments["sender"])).count() > 1
    return False
