"""Six people and 26 projects, partly labelled. Some titles begin others. Runs in Django's shell."""

import os
from pathlib import Path

from django.db import connection, transaction  # type: ignore[import-not-found]
from organizations.models import Organization  # type: ignore[import-not-found]
from projects.models import Project  # type: ignore[import-not-found]
from tasks.models import Annotation, Task  # type: ignore[import-not-found]
from users.models import User  # type: ignore[import-not-found]

PEOPLE = ("Alice Moreau", "Bob Baker", "Carol Singh", "Diego Ramos", "Emma Lund")
SENTIMENT = ("Positive", "Neutral", "Negative")
TOPIC = ("Billing", "Delivery", "Returns", "Account")
URGENCY = ("Urgent", "Routine")
MODERATION = ("Allowed", "Spam", "Abusive")
# Title, labels, tasks, and how many of those are labelled.
PROJECTS = (
    ("Product Reviews", SENTIMENT, 42, 6), ("Product Reviews 2024", SENTIMENT, 37, 9), ("Support Tickets", TOPIC, 48, 5),
    ("Support Tickets EU", TOPIC, 29, 4), ("Chat Intents", TOPIC, 33, 3), ("Chat Intents Pilot", TOPIC, 8, 0),
    ("Forum Moderation", MODERATION, 45, 4), ("App Store Feedback", SENTIMENT, 27, 2), ("Survey Answers Spring", SENTIMENT, 31, 7),
    ("Survey Answers Autumn", SENTIMENT, 26, 3), ("Email Triage", URGENCY, 39, 2), ("Email Triage Trial", URGENCY, 6, 0),
    ("Call Transcripts", TOPIC, 22, 1), ("Refund Requests", URGENCY, 35, 3), ("Social Mentions", SENTIMENT, 51, 5),
    ("Vendor Demo", SENTIMENT, 5, 0), ("Comment Screening", MODERATION, 28, 2), ("Courier Complaints", URGENCY, 19, 1),
    ("Newsletter Replies", SENTIMENT, 24, 2), ("Onboarding Sandbox", TOPIC, 7, 0), ("Help Centre Searches", TOPIC, 44, 4),
    ("Seller Messages", MODERATION, 32, 3), ("Warranty Claims", URGENCY, 17, 2), ("Old Import Test", URGENCY, 4, 0),
    ("Exit Interviews", SENTIMENT, 13, 1), ("Store Visit Notes", SENTIMENT, 21, 2),
)
TEXTS = (
    "The parcel came two days early.", "I was charged twice this month.", "How do I send these shoes back?", "I cannot sign in any more.",
    "The kettle stopped working after a week.", "Friendly staff and a quick answer.", "The box was open when it arrived.",
    "Please change the address on my order.", "It does what it says, no more.", "Where can I find last year's invoice?", "Still waiting for my refund.",
)
CONFIG = '<View>\n  <Text name="text" value="$text"/>\n  <Choices name="label" toName="text" choice="single">\n{}  </Choices>\n</View>'


def seed() -> None:
    with transaction.atomic():
        admin = User.objects.create_user(email=os.environ["APP_USER"], password=os.environ["APP_PASSWORD"], first_name="Robin", last_name="Hale")
        organization = Organization.create_organization(created_by=admin, title="Acme")
        people = [User.objects.create_user(email=f"{first.lower()}@example.test", first_name=first, last_name=last) for first, last in map(str.split, PEOPLE)]
        for person in people:
            organization.add_user(person)
        User.objects.update(active_organization=organization)
        for number, (title, labels, size, labelled) in enumerate(PROJECTS):
            config = CONFIG.format("".join(f'    <Choice value="{label}"/>\n' for label in labels))
            project = Project.objects.create(title=title, label_config=config, organization=organization, created_by=admin)
            for place in range(size):
                task = Task.objects.create(project=project, inner_id=place + 1, data={"text": TEXTS[(number + place) % len(TEXTS)]})
                if place < labelled:
                    result = [{"from_name": "label", "to_name": "text", "type": "choices", "value": {"choices": [labels[place % len(labels)]]}}]
                    Annotation.objects.create(task=task, project=project, result=result, completed_by=people[place % len(people)])
    connection.connection.executescript(Path(__file__).with_name("facts.sql").read_text())
