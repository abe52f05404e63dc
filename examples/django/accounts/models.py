from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models


class User(AbstractBaseUser):
    username = models.CharField(max_length=150, unique=True)
    email = models.EmailField()
    # These are kept so that "send again" asks for the same as the first mail did.
    verification_options = models.JSONField(default=dict)

    USERNAME_FIELD = "username"
    objects = BaseUserManager()
