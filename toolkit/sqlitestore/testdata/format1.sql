-- A database in format 1. Every later version must open it, and run the call that is pending.
PRAGMA journal_mode = WAL;
PRAGMA user_version = 1;
CREATE TABLE calls (
	id TEXT PRIMARY KEY, revision INTEGER NOT NULL, state TEXT NOT NULL, key TEXT UNIQUE,
	expires INTEGER NOT NULL, size INTEGER NOT NULL, record BLOB NOT NULL, logged BLOB, arguments BLOB, value BLOB
);
CREATE INDEX calls_by_state ON calls (state);
CREATE TABLE grants (
	agent TEXT NOT NULL, subject TEXT NOT NULL, tool TEXT NOT NULL, granted INTEGER NOT NULL, PRIMARY KEY (agent, subject, tool)
) WITHOUT ROWID;
INSERT INTO calls VALUES ('de2e4052-ecdf-4d26-85c6-f968de4bfab4', 3, 'done', 'sha256:beaff0cf7ecfcc2403f01e3444b9db75fe8d0b96de7798718b7b185e71668031', 7258118400000, 694,
	CAST('{"id":"de2e4052-ecdf-4d26-85c6-f968de4bfab4","revision":3,"state":"done","created":"2026-12-25T15:08:30.101854042Z","expires":"2200-01-01T00:00:00Z","durable":true,"agent":"a","subject":"s","tool":"pay","key":"sha256:beaff0cf7ecfcc2403f01e3444b9db75fe8d0b96de7798718b7b185e71668031","request":"sha256:69a23b6ab25023d001eec2086c533119f25c72eeab5eb8e5565cb2193ee201a6","risk":"high","signature":"sha256:8395dc95c9ba741e7d4398644b7ed2ed8f93b56720824a045de6c773901b9af5","decision":"approve","approver":"desk","decider":"87c07261-5456-4ea1-9b2e-99d2117fc0b8","owner":"87c07261-5456-4ea1-9b2e-99d2117fc0b8","writer":"87c07261-5456-4ea1-9b2e-99d2117fc0b8","status":"ok","attempts":1}' AS BLOB),
	CAST('{"n":1}' AS BLOB), NULL, CAST('"stored"' AS BLOB));
INSERT INTO calls VALUES ('pending', 0, 'pending', NULL, 7258118400000, 398,
	CAST('{"id":"pending","revision":0,"state":"pending","created":"2026-12-25T15:08:30.105095449Z","expires":"2200-01-01T00:00:00Z","durable":true,"agent":"a","subject":"s","tool":"pay","risk":"high","signature":"sha256:8395dc95c9ba741e7d4398644b7ed2ed8f93b56720824a045de6c773901b9af5","writer":"87c07261-5456-4ea1-9b2e-99d2117fc0b8"}' AS BLOB),
	CAST('{"n":1234567890123456789}' AS BLOB), CAST('{"n":1234567890123456789}' AS BLOB), NULL);
INSERT INTO calls VALUES ('lapsed', 0, 'claimed', NULL, 7258118400000, 485,
	CAST('{"id":"lapsed","revision":0,"state":"claimed","created":"2026-12-25T15:08:30.105095449Z","expires":"2200-01-01T00:00:00Z","durable":true,"agent":"a","subject":"s","tool":"pay","risk":"high","signature":"sha256:8395dc95c9ba741e7d4398644b7ed2ed8f93b56720824a045de6c773901b9af5","owner":"87c07261-5456-4ea1-9b2e-99d2117fc0b8","lease":"2026-12-25T15:08:30.105095449Z","writer":"87c07261-5456-4ea1-9b2e-99d2117fc0b8"}' AS BLOB),
	CAST('{"n":1234567890123456789}' AS BLOB), CAST('{"n":1234567890123456789}' AS BLOB), NULL);
INSERT INTO grants VALUES ('a', 's', 'pay', 1);
