"""A Django project that is set up only for `manage.py test`."""

import sys
from pathlib import Path

import pytest

import progfix
from projects import lay_out
from support import added

pytestmark = pytest.mark.usefixtures("plugins")
QUERY = 'Book.objects.filter(shelf__floor__gte=lowest).order_by("-pages")'
PROJECT = {
    "manage.py": """
        import os

        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config")
    """,
    "config.py": """
        INSTALLED_APPS = ["stacks"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
        DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
    """,
    "stacks/__init__.py": "",
    "stacks/models.py": """
        from django.db import models

        class Shelf(models.Model):
            floor = models.IntegerField()

        class Book(models.Model):
            shelf = models.ForeignKey(Shelf, models.CASCADE, related_name="books")
            pages = models.IntegerField()
    """,
    "stacks/search.py": f"""
        from stacks.models import Book, Shelf

        def upstairs(lowest):
            return {QUERY}

        def holding(pages):
            return Shelf.objects.filter(books__pages=pages).count()
    """,
    "stacks/tests.py": """
        from django.test import TestCase

        from stacks.models import Book, Shelf
        from stacks.search import holding, upstairs

        class SearchTest(TestCase):
            def test_it(self):
                for floor, pages in [(1, 10), (2, 30), (3, 20), (3, 50)]:
                    Book.objects.create(shelf=Shelf.objects.create(floor=floor), pages=pages)
                self.assertEqual([each.pages for each in upstairs(2)], [50, 30, 20])
                self.assertEqual(holding(20), 1)
    """,
}


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("floor__gte", "floor__gt"), ('"-pages"', '"pages"'), ("books__pages", "book__pages")],
)
def test_a_slip_in_a_query_is_mended_from_the_live_models(tmp_path, right, wrong):
    lay_out(tmp_path, PROJECT | {"stacks/search.py": PROJECT["stacks/search.py"].replace(right, wrong)})
    (line,) = added(progfix.repair(root=tmp_path, jobs=1).patch.diff)
    assert line in PROJECT["stacks/search.py"]


def test_a_missing_migration_is_named_with_its_command(tmp_path):
    migration = """
        from django.db import migrations, models

        class Migration(migrations.Migration):
            operations = [migrations.CreateModel("Shelf", [("id", models.AutoField(primary_key=True))])]
    """
    lay_out(
        tmp_path, PROJECT | {"stacks/migrations/__init__.py": "", "stacks/migrations/0001_a.py": migration}
    )
    with pytest.raises(
        progfix.InputError, match=r"Add field floor to shelf.*manage.py makemigrations stacks"
    ):
        progfix.repair(root=tmp_path)


def test_a_project_without_the_plugin_is_told_what_to_install(tmp_path, monkeypatch):
    lay_out(tmp_path, PROJECT)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    with pytest.raises(progfix.InputError, match=f"{Path(sys.executable).name} -m pip install pytest-django"):
        progfix.repair(root=tmp_path)
