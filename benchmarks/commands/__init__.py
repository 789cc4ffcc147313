"""What users wait for, on a usual input and on ten times as much: functions, files, commands, Kafka and HTTP."""
