SELECT COALESCE(db, ''), info
FROM information_schema.processlist
WHERE state = 'Waiting for table metadata lock' AND info IS NOT NULL AND time >= 1
