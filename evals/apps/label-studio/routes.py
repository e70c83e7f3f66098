"""Label Studio's routes, but for the one that fetches tips from GitHub. It answers as it does without a network."""

from core import urls  # type: ignore[import-not-found]
from django.http import JsonResponse  # type: ignore[import-not-found]
from django.urls import path  # type: ignore[import-not-found]

urlpatterns = [path("heidi-tips/", lambda _: JsonResponse({}, status=404)), *urls.urlpatterns]
