"""Every cluster among Strimzi's examples, started as it stands."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from kube.api import Namespace
from kube.strimzi import EXAMPLES, cluster_files, empty, needs_examples, served, try_example

AT_A_TIME = 4


@needs_examples
@pytest.mark.soak
@pytest.mark.timeout(1200)
def test_each_example_carries_a_record_or_is_refused_by_name(pytestconfig: pytest.Config, tmp_path: Path) -> None:
    def outcome(namespace: Namespace, path: Path) -> str:
        try:
            return "carried a record" if try_example(namespace, path, tmp_path) else "refused"
        except Exception as error:  # One failure must not hide the other outcomes.
            return f"{type(error).__name__}: {error}"
        finally:
            empty(namespace)

    files = cluster_files()
    with served(len(files), pytestconfig.getoption("--image-tag")) as namespaces, ThreadPoolExecutor(AT_A_TIME) as pool:
        names = [str(path.relative_to(EXAMPLES)) for path in files]
        outcomes = dict(zip(names, pool.map(outcome, namespaces, files), strict=True))
        assert names
        assert outcomes == {name: "refused" if "keycloak" in name else "carried a record" for name in names}
