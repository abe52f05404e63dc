from django.contrib.auth.views import LoginView
from django.urls import path

from . import views

urlpatterns = [
    path("", views.account),
    path("signup", views.signup),
    path("login", LoginView.as_view(template_name="form.html", extra_context={"title": "Log in"})),
    path("send-again", views.send_again),
    path("delete", views.delete),
]
