"""The jobs, their forms, and the schedules that launch them."""
