//! Reading cells out of DuckDB's column vectors.

use duckdb::ffi;
use duckdb::ffi::{
    DUCKDB_TYPE_DUCKDB_TYPE_ARRAY as ARRAY, DUCKDB_TYPE_DUCKDB_TYPE_BIGINT as BIGINT,
    DUCKDB_TYPE_DUCKDB_TYPE_BLOB as BLOB, DUCKDB_TYPE_DUCKDB_TYPE_BOOLEAN as BOOLEAN,
    DUCKDB_TYPE_DUCKDB_TYPE_DATE as DATE, DUCKDB_TYPE_DUCKDB_TYPE_DECIMAL as DECIMAL,
    DUCKDB_TYPE_DUCKDB_TYPE_DOUBLE as DOUBLE, DUCKDB_TYPE_DUCKDB_TYPE_ENUM as ENUM,
    DUCKDB_TYPE_DUCKDB_TYPE_FLOAT as FLOAT, DUCKDB_TYPE_DUCKDB_TYPE_HUGEINT as HUGEINT,
    DUCKDB_TYPE_DUCKDB_TYPE_INTEGER as INTEGER, DUCKDB_TYPE_DUCKDB_TYPE_INTERVAL as INTERVAL,
    DUCKDB_TYPE_DUCKDB_TYPE_LIST as LIST, DUCKDB_TYPE_DUCKDB_TYPE_MAP as MAP,
    DUCKDB_TYPE_DUCKDB_TYPE_SMALLINT as SMALLINT, DUCKDB_TYPE_DUCKDB_TYPE_STRUCT as STRUCT,
    DUCKDB_TYPE_DUCKDB_TYPE_TIME as TIME, DUCKDB_TYPE_DUCKDB_TYPE_TIMESTAMP as TIMESTAMP,
    DUCKDB_TYPE_DUCKDB_TYPE_TIMESTAMP_MS as TIMESTAMP_MS,
    DUCKDB_TYPE_DUCKDB_TYPE_TIMESTAMP_NS as TIMESTAMP_NS,
    DUCKDB_TYPE_DUCKDB_TYPE_TIMESTAMP_S as TIMESTAMP_S,
    DUCKDB_TYPE_DUCKDB_TYPE_TIMESTAMP_TZ as TIMESTAMP_TZ,
    DUCKDB_TYPE_DUCKDB_TYPE_TINYINT as TINYINT, DUCKDB_TYPE_DUCKDB_TYPE_UBIGINT as UBIGINT,
    DUCKDB_TYPE_DUCKDB_TYPE_UINTEGER as UINTEGER, DUCKDB_TYPE_DUCKDB_TYPE_USMALLINT as USMALLINT,
    DUCKDB_TYPE_DUCKDB_TYPE_UTINYINT as UTINYINT, DUCKDB_TYPE_DUCKDB_TYPE_UUID as UUID,
    DUCKDB_TYPE_DUCKDB_TYPE_VARCHAR as VARCHAR,
};

use super::handles::copied;
use crate::engine::SqlError;
use crate::value::{Interval, MICROS_PER_DAY, Value};

// SAFETY, for every block in this file: the vector's chunk is alive, as `new` requires; rows are
// within the chunk or a list's own range; and data is read as the type that DuckDB reports for it.

pub struct Vector {
    vector: ffi::duckdb_vector,
    logical: ffi::duckdb_logical_type,
    id: ffi::duckdb_type,
    data: *mut std::ffi::c_void,
    validity: *mut u64,
}

impl Drop for Vector {
    fn drop(&mut self) {
        unsafe { ffi::duckdb_destroy_logical_type(&mut self.logical) };
    }
}

impl Vector {
    /// The vector's chunk must outlive the result.
    pub unsafe fn new(vector: ffi::duckdb_vector) -> Self {
        unsafe {
            let logical = ffi::duckdb_vector_get_column_type(vector);
            let data = ffi::duckdb_vector_get_data(vector);
            let validity = ffi::duckdb_vector_get_validity(vector);
            Self { vector, logical, id: ffi::duckdb_get_type_id(logical), data, validity }
        }
    }

    fn read<T: Copy>(&self, row: usize) -> T {
        unsafe { self.data.cast::<T>().add(row).read_unaligned() }
    }

    fn integer(&self, id: ffi::duckdb_type, row: usize) -> Option<i128> {
        Some(match id {
            TINYINT => self.read::<i8>(row).into(),
            SMALLINT => self.read::<i16>(row).into(),
            INTEGER => self.read::<i32>(row).into(),
            BIGINT => self.read::<i64>(row).into(),
            UTINYINT => self.read::<u8>(row).into(),
            USMALLINT => self.read::<u16>(row).into(),
            UINTEGER => self.read::<u32>(row).into(),
            UBIGINT => self.read::<u64>(row).into(),
            HUGEINT => {
                let halves: ffi::duckdb_hugeint = self.read(row);
                i128::from(halves.upper) << 64 | i128::from(halves.lower)
            }
            _ => return None,
        })
    }

    fn bytes(&self, row: usize) -> &[u8] {
        unsafe {
            let text = self.data.cast::<ffi::duckdb_string_t>().add(row);
            std::slice::from_raw_parts(
                ffi::duckdb_string_t_data(text).cast(),
                ffi::duckdb_string_t_length(*text) as usize,
            )
        }
    }

    pub fn cell(&self, row: usize) -> Result<Value, SqlError> {
        if !self.validity.is_null()
            && !unsafe { ffi::duckdb_validity_row_is_valid(self.validity, row as u64) }
        {
            return Ok(Value::Null);
        }
        if let Some(number) = self.integer(self.id, row) {
            return Ok(i64::try_from(number).map_or(Value::Decimal(number, 0), Value::Int));
        }
        let other = |text: String| Value::Other(text.into());
        Ok(match self.id {
            BOOLEAN => Value::Bool(self.read::<u8>(row) != 0),
            FLOAT => Value::Real(self.read(row)),
            DOUBLE => Value::Float(self.read(row)),
            DECIMAL => {
                let (stored_as, scale) = unsafe {
                    (
                        ffi::duckdb_decimal_internal_type(self.logical),
                        ffi::duckdb_decimal_scale(self.logical),
                    )
                };
                Value::Decimal(self.integer(stored_as, row).unwrap_or_default(), scale)
            }
            VARCHAR => Value::text(String::from_utf8_lossy(self.bytes(row))),
            BLOB => Value::Blob(self.bytes(row).into()),
            DATE => Value::Date(self.read(row)),
            TIMESTAMP | TIMESTAMP_TZ => Value::Timestamp(self.read(row)),
            TIMESTAMP_S => Value::Timestamp(self.read::<i64>(row).saturating_mul(1_000_000)),
            TIMESTAMP_MS => Value::Timestamp(self.read::<i64>(row).saturating_mul(1_000)),
            TIMESTAMP_NS => Value::Timestamp(self.read::<i64>(row) / 1_000),
            TIME => other(clock(self.read::<i64>(row).into())),
            INTERVAL => {
                let ffi::duckdb_interval { months, days, micros } = self.read(row);
                Value::Interval(Interval { months, days, micros })
            }
            UUID => {
                // The top bit is stored flipped, so that UUIDs sort as signed numbers.
                let hex =
                    format!("{:032x}", self.integer(HUGEINT, row).unwrap_or_default() ^ i128::MIN);
                Value::text(
                    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"),
                )
            }
            ENUM => unsafe {
                let index = self
                    .integer(ffi::duckdb_enum_internal_type(self.logical), row)
                    .unwrap_or_default();
                Value::text(taken(ffi::duckdb_enum_dictionary_value(self.logical, index as u64)))
            },
            LIST | MAP | ARRAY | STRUCT => other(self.nested(row)?),
            _ => {
                return Err(SqlError::other(
                    "A result column has a type that cannot be compared. Cast it to TEXT.",
                ));
            }
        })
    }

    fn nested(&self, row: usize) -> Result<String, SqlError> {
        let (child, start, length) = unsafe {
            match self.id {
                STRUCT => {
                    let field = |at| {
                        let name = taken(ffi::duckdb_struct_type_child_name(self.logical, at));
                        let value = Self::new(ffi::duckdb_struct_vector_get_child(self.vector, at))
                            .cell(row)?;
                        let value = if let Value::Interval(length) = value {
                            Value::text(interval(length))
                        } else {
                            value
                        };
                        Ok(format!("{}: {}", Value::text(name).literal(), value.literal()))
                    };
                    let fields: Result<Vec<_>, SqlError> =
                        (0..ffi::duckdb_struct_type_child_count(self.logical)).map(field).collect();
                    return Ok(format!("{{{}}}", fields?.join(", ")));
                }
                ARRAY => {
                    let length = ffi::duckdb_array_type_array_size(self.logical);
                    (
                        Self::new(ffi::duckdb_array_vector_get_child(self.vector)),
                        row as u64 * length,
                        length,
                    )
                }
                _ => {
                    let entry: ffi::duckdb_list_entry = self.read(row);
                    (
                        Self::new(ffi::duckdb_list_vector_get_child(self.vector)),
                        entry.offset,
                        entry.length,
                    )
                }
            }
        };
        let mut text = String::new();
        for at in start..start + length {
            let item = match child.cell(at as usize)? {
                Value::Other(nested) => nested.to_string(),
                Value::Interval(length) => interval(length),
                plain => plain.literal(),
            };
            text += if at == start { "" } else { ", " };
            text += &item;
        }
        Ok(format!("[{text}]"))
    }
}

/// A string that DuckDB has handed over.
unsafe fn taken(text: *mut std::ffi::c_char) -> String {
    unsafe {
        let copy = copied(text);
        ffi::duckdb_free(text.cast());
        copy
    }
}

fn clock(micros: i128) -> String {
    let sign = if micros < 0 { "-" } else { "" };
    let seconds = micros.abs() / 1_000_000;
    let fraction = micros.abs() % 1_000_000;
    let fraction = if fraction == 0 { String::new() } else { format!(".{fraction:06}") };
    format!("{sign}{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// Inside a list, spelled so that equal intervals read alike: a month is 30 days, and a day 24 hours.
fn interval(interval: Interval) -> String {
    let (day, micros) = (i128::from(MICROS_PER_DAY), interval.length());
    match micros / day {
        0 => clock(micros),
        days => format!("{days} days {}", clock(micros % day)),
    }
}
