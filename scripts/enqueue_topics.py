"""Queue some topics for the workers, and wait for their answers. Copy this file, and put in your own inputs.

    python scripts/enqueue_topics.py examples/music band:songs

The directory holds trails.csv, pages.warc.gz and entities/. With no topic named, the topics come from the trails.
STRUCLICK_BROKER_URL and STRUCLICK_STORE give the cluster's location.
"""

import argparse
import sys

import struclick


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("directory", help="a directory or an s3:// URL")
    parser.add_argument("topics", nargs="*", metavar="CATEGORY:INTENT")
    arguments = parser.parse_args()
    directory = arguments.directory.rstrip("/")

    # One run for all the topics, so that the trails and each page are read once.
    run = struclick.enqueue(
        trails=f"{directory}/trails.csv",
        pages=f"{directory}/pages.warc.gz",
        entities=f"{directory}/entities",
        topics=arguments.topics,
    )
    print(f"queued {run}; `struclick status` shows its progress", flush=True)
    report = struclick.wait(run)

    for topic in report.topics:
        print(f"{topic.topic}: {topic.outcome}, {topic.funnel.entities} entities {topic.reason}".rstrip())
    for failure in report.failures:
        print(failure, file=sys.stderr)
    return 0 if report.ok else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except struclick.StruclickError as error:
        sys.exit(str(error))
