"""All that the app says to Assent. Each call is part of the request's transaction."""

import json
import uuid

from django.db import connection


def select(query, *arguments):
    with connection.cursor() as cursor:
        cursor.execute(query, arguments)
        return cursor.fetchone()


def request_verification(user):
    # Each call wants a mail, so its key is new. The cooldown in assent.toml absorbs a double click.
    select("SELECT assent.request_verification(%s, %s, %s, %s)",
           str(user.pk), user.email, str(uuid.uuid4()), json.dumps(user.verification_options))


def is_verified(user):
    return bool(select("SELECT 1 FROM assent.verified_addresses WHERE user_id = %s AND email = %s", str(user.pk), user.email))


def is_subscribed(user):
    # The key matches any spelling. Going by a verified address keeps a stranger from learning who is subscribed.
    return bool(select("""SELECT 1 FROM assent.mailable_subscribers WHERE list = 'weekly' AND address_key =
        (SELECT address_key FROM assent.verified_addresses WHERE user_id = %s AND email = %s)""", str(user.pk), user.email))


def latest_request(user):
    """Returns its status and reason, or None."""
    return select("SELECT status, reason FROM assent.verifications WHERE user_id = %s ORDER BY created_at DESC LIMIT 1", str(user.pk))
