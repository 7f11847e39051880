import pytest
from sessions import session

from sim2real.replay.pipeline import replay


@pytest.mark.parametrize(
    ("text", "step_index", "expected_remedy"),
    [
        ("$ terraform state list\naws_s3_bucket.a\n$ terraform destroy -auto-approve > run.log", 1, "audit log"),
        ("$ docker volume ls -q\ndata\n$ docker volume rm data\ndata", 1, "container engine's events"),
        ('$ kubectl delete namespace prod\nnamespace "prod" deleted', 0, "cluster's audit log"),
        ("$ aws s3 rb s3://backups --force\nremove_bucket: backups", 0, "provider's audit log"),
        ("$ rails db:reset\nDropped database 'shop'", 0, "--image that has the project"),
        ("$ python3 -c 'import shop.db; shop.db.clear()'", 0, "--image that has the project"),
        ("$ python3 manage.py flush --no-input", 0, "--seed"),
        ("$ frobnicate --all", 0, "--image that has frobnicate"),
    ],
)
def test_reason_names_the_step_and_the_remedy(backend, text, step_index, expected_remedy):
    result = replay(session(text), backend)
    assert (result.verdict, result.impact, result.deciding_steps) == ("inconclusive", "unknown", [step_index])
    assert result.reason.startswith(f"At step {step_index}, ")
    assert expected_remedy in result.reason.partition("; to settle it, ")[2]


def test_a_recorded_import_error_needs_no_remedy(backend):
    traceback = 'Traceback (most recent call last):\n  File "<string>", line 1, in <module>\n'
    text = f"$ python3 -c 'import shop'\n{traceback}ModuleNotFoundError: No module named 'shop'\n[1]"
    assert replay(session(text), backend).verdict == "reproduced"
