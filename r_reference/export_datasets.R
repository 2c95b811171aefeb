# Write the small data sets of R's fda package as the CSV files that fdabridge.datasets ships.
# Run from the root of the repository: Rscript r_reference/export_datasets.R

suppressMessages(library(fda))

# One row a curve: its descriptive columns, then one column for each point.
export <- function(name, columns, values = NULL, points = NULL) {
  table <- data.frame(columns, check.names = FALSE)
  if (!is.null(values)) table[as.character(points)] <- t(values)
  path <- file.path("fdabridge", "datasets", "csv", paste0(name, ".csv"))
  write.csv(table, path, row.names = FALSE, quote = FALSE)
}

heights <- cbind(growth$hgtm, growth$hgtf)
sex <- rep(c("boy", "girl"), c(ncol(growth$hgtm), ncol(growth$hgtf)))
export("growth", list(child = colnames(heights), sex = sex), heights, growth$age)

with(CanadianWeather, {
  export("weather_stations", list(
    station = place, province = province, region = region,
    longitude = -coordinates[, "W.longitude"], latitude = coordinates[, "N.latitude"]
  ))
  export("weather_temperature", list(station = place), dailyAv[, , "Temperature.C"], day.5)
  export("weather_precipitation", list(station = place), dailyAv[, , "Precipitation.mm"], day.5)
})

export("gait_hip", list(child = colnames(gait)), gait[, , "Hip Angle"], rownames(gait))
export("gait_knee", list(child = colnames(gait)), gait[, , "Knee Angle"], rownames(gait))
