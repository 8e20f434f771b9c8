import gc

from kombu.transport.sqlalchemy import Channel

from evalsite import celery


def test_waking_workers_leaves_no_broker_connection_open(monkeypatch, tmp_path):
    monkeypatch.setattr(celery.app.conf, "broker_write_url", f"sqla+sqlite:///{tmp_path}/broker.sqlite3")
    gc.disable()
    try:
        for _ in range(3):
            celery.wake_workers()
        engine, _ = Channel._engines[f"sqlite:///{tmp_path}/broker.sqlite3"]
        assert engine.pool.checkedout() == 0
    finally:
        gc.enable()
