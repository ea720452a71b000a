"""The Spark engine. Importing its modules imports pyspark."""
