from django.db import migrations

# A trigger also covers users who are deleted in bulk, or by hand.
TRIGGER = """
CREATE FUNCTION erase_in_assent() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM assent.request_erasure(OLD.id::text);
    RETURN NULL;
END $$;
CREATE TRIGGER erase_in_assent AFTER DELETE ON accounts_user FOR EACH ROW EXECUTE FUNCTION erase_in_assent();
"""


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]
    operations = [migrations.RunSQL([TRIGGER], "DROP FUNCTION erase_in_assent CASCADE")]
