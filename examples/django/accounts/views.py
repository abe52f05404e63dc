from django import forms
from django.contrib import auth
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import UserCreationForm
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from . import assent
from .models import User


class SignupForm(UserCreationForm):
    # The label is the list's consent_text in assent.toml.
    newsletter = forms.BooleanField(required=False, label_suffix="", label="Send me The Weekly by email. I can leave at any time.")

    class Meta:
        model = User
        fields = ["username", "email"]


class AddressForm(forms.Form):
    email = forms.EmailField(label="New address", max_length=254)


def signup(request):
    form = SignupForm(request.POST or None)
    if not form.is_valid():
        return render(request, "form.html", {"form": form, "title": "Sign up"})
    if form.cleaned_data["newsletter"]:
        form.instance.verification_options = {"subscribe": {"lists": ["weekly"], "form_version": "2026-09"}}
    user = form.save()
    assent.request_verification(user)
    auth.login(request, user)
    return redirect("/")


@login_required
def account(request):
    user, form = request.user, AddressForm(request.POST or None)
    if form.is_valid():
        change_address(user, form.cleaned_data["email"])
        return redirect("/")
    status, reason = assent.latest_request(user) or (None, None)
    return render(request, "account.html", {
        "user": user, "form": form, "status": status, "reason": reason,
        "verified": assent.is_verified(user), "subscribed": assent.is_subscribed(user),
    })


def change_address(user, email):
    if email == user.email:
        return
    # A user who has not verified yet is correcting a typo, and still wants what they first asked for.
    if assent.is_verified(user):
        user.verification_options = {"purpose": "change_email"}
        if assent.is_subscribed(user):
            user.verification_options["subscribe"] = {"lists": ["weekly"], "replaces": user.email}
    user.email = email
    user.save()
    # An address that the user had before needs no new proof, but the newsletter moves back only by a mail.
    if not assent.is_verified(user) or "subscribe" in user.verification_options:
        assent.request_verification(user)


@login_required
@require_POST
def send_again(request):
    assent.request_verification(request.user)
    return redirect("/")


@login_required
@require_POST
def delete(request):
    request.user.delete()  # The trigger tells Assent.
    auth.logout(request)
    return redirect("/signup")
