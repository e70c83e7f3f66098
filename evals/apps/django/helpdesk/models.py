from django.contrib.auth.models import User
from django.db import models


def choices(*values: str) -> list[tuple[str, str]]:
    return [(value, value.capitalize()) for value in values]


class Project(models.Model):
    name = models.CharField(max_length=100, unique=True)

    def __str__(self) -> str:
        return self.name


class Ticket(models.Model):
    title = models.CharField(max_length=200)
    description = models.TextField(blank=True)
    project = models.ForeignKey(Project, models.CASCADE)
    assignee = models.ForeignKey(User, models.SET_NULL, null=True, blank=True)
    priority = models.CharField(max_length=10, choices=choices("low", "normal", "high"), default="normal")
    status = models.CharField(max_length=10, choices=choices("open", "closed"), default="open")
    due = models.DateField(null=True, blank=True)

    def __str__(self) -> str:
        return self.title


class Comment(models.Model):
    ticket = models.ForeignKey(Ticket, models.CASCADE)
    text = models.CharField(max_length=500)

    def __str__(self) -> str:
        return self.text
