"""Images, bags, annotations and graphs, read and written without ROS."""
