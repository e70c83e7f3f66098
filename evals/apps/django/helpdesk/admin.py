from django.apps import apps
from django.contrib import admin
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest

from .models import Comment, Project, Ticket

if apps.is_installed("unfold"):
    from unfold import forms
    from unfold.admin import ModelAdmin, TabularInline

    admin.site.unregister([User, Group])

    @admin.register(User)
    class UnfoldUserAdmin(UserAdmin, ModelAdmin):
        form = forms.UserChangeForm
        add_form = forms.UserCreationForm
        change_password_form = forms.AdminPasswordChangeForm

    @admin.register(Group)
    class UnfoldGroupAdmin(GroupAdmin, ModelAdmin):
        pass
else:
    from django.contrib.admin import ModelAdmin, TabularInline


class CommentInline(TabularInline):
    model = Comment
    extra = 1


@admin.register(Project)
class ProjectAdmin(ModelAdmin):
    search_fields = ["name"]


@admin.register(Ticket)
class TicketAdmin(ModelAdmin):
    list_display = ["title", "project", "assignee", "priority", "status"]
    list_filter = ["status", "priority", "project"]
    search_fields = ["title", "description"]
    inlines = [CommentInline]
    actions = ["close"]

    def close(self, request: HttpRequest, tickets: QuerySet) -> None:
        self.message_user(request, f"Closed {tickets.update(status='closed')} ticket(s).")

    close.short_description = "Close selected tickets"  # type: ignore[attr-defined]
