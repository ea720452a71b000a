"""The Hadoop Streaming engine. Importing its modules imports mrjob."""
