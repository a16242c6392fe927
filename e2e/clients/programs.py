"""Building and running the client programs of this directory."""

import subprocess
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path

from harness import paths
from harness.java import QUICK_START
from harness.wait import PATIENCE

SOURCES = Path(__file__).parent
# Compiling and starting a JVM or a Go program can take minutes on a busy machine.
LONG_PATIENCE = 5 * PATIENCE


def installed(name: str) -> Path:
    path = paths.TOOLS / "clients" / name
    if not path.is_dir():
        raise FileNotFoundError(f"{path} does not exist: run e2e/tools/install-clients")
    return path


def run(*command: object) -> str:
    """Runs a program that must succeed, and returns its standard output."""
    words = [str(word) for word in command]
    result = subprocess.run(words, capture_output=True, text=True, timeout=LONG_PATIENCE, check=False)
    assert result.returncode == 0, f"{' '.join(words)} failed:\n{result.stdout[-2000:]}{result.stderr[-6000:]}"
    return result.stdout


def jvm(jars: Path, main_class: str, *, classes: Path | None = None) -> list[str]:
    class_path = f"{jars}/*:{classes}" if classes else f"{jars}/*"
    return ["java", *QUICK_START, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", class_path, main_class]


def node(script: str) -> list[str]:
    return ["env", f"NODE_PATH={installed('node/node_modules')}", "node", str(SOURCES / "node" / script)]


def write_properties(path: Path, properties: Mapping[str, object]) -> str:
    path.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
    return str(path)


class Toolbox:
    def __init__(self, directory: Path) -> None:
        self._directory = directory

    @cached_property
    def go_matrix(self) -> Path:
        run("go", "-C", SOURCES / "go", "build", "-o", self._directory / "matrix", ".")
        return self._directory / "matrix"

    @cached_property
    def franz_go_tests(self) -> Path:
        package = "github.com/twmb/franz-go/pkg/kgo"
        run("go", "-C", SOURCES / "go", "test", "-c", "-vet=off", "-o", self._directory / "kgo.test", package)
        return self._directory / "kgo.test"

    @cached_property
    def java_matrix(self) -> Path:
        """Compiled against the old client, so that it runs with both."""
        return self._compile("Matrix.java", installed("jars/old-java"))

    @cached_property
    def word_count(self) -> Path:
        return self._compile("WordCount.java", installed("jars/streams"))

    def _compile(self, source: str, jars: Path) -> Path:
        quick = [f"-J{flag}" for flag in QUICK_START]
        strict = ["-Xlint:all", "-Werror", "-proc:none"]
        run("javac", *quick, *strict, "-cp", f"{jars}/*", "-d", self._directory, SOURCES / "java" / source)
        return self._directory


class Program:
    """A process that runs until it is killed, and can be started again."""

    def __init__(self, command: list[str], log_path: Path) -> None:
        self._command = command
        self._log_path = log_path
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        with self._log_path.open("ab") as log:
            self._process = subprocess.Popen(self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait(PATIENCE)

    def check(self) -> None:
        assert self._process, "it was never started"
        assert self._process.poll() is None, f"{self._log_path.stem} ended with {self._process.returncode}"

    def output(self) -> str:
        return self._log_path.read_text(errors="replace")


# The type of the `launch` fixture.
Launch = Callable[[str, list[str]], Program]
